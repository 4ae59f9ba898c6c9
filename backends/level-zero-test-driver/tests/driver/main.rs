//! Programs that are right, and programs that break one rule each, run on the driver.
//!
//! The ignored tests need an OpenCL driver with SPIR-V, `spirv-as` and a Level Zero loader.

#![cfg(target_os = "linux")]

#[macro_use]
mod rig;

mod child;
mod kernels;
mod loader;
mod modules;
mod programs;
mod spirv;
mod violations;
