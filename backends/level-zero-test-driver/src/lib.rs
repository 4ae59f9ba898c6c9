//! A strict Level Zero driver for tests. It runs SPIR-V on a CPU's OpenCL driver, and aborts the
//! process when a program does what the specification forbids. `README.md` lists the checks.
//!
//! `api` has the calls and their checks, `schedule` orders commands, and `worker` runs them.

#![cfg(target_os = "linux")]

mod abi;
mod api;
mod claim;
mod clock;
mod flags;
mod heap;
mod limits;
mod native;
mod opencl;
mod report;
mod schedule;
mod settings;
mod spirv;
mod state;
mod tables;
mod tags;
mod worker;
