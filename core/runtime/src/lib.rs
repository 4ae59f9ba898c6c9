//! The untyped core of `usm`: allocations, pools, the dependency graph and retirement.
//!
//! This crate is internal and has no stable API; depend on `usm`. It names no driver: back ends
//! implement [`driver::Driver`], and all policy is here.
//!
//! # Locks
//!
//! There is no process-wide lock. Those that nest are taken in this order: a device's retirement,
//! a command's job, a device's mirror list or a lane, the states of arrays in the order of their
//! ids, a pool, a throttle or a queue, a command's watchers. The user's code runs under none of them,
//! but for the body of a native command, which holds its job and its lane. Tasks, wakers, drops and
//! the log each have threads of their own, so none of them waits behind another sort.

pub mod audit;
pub mod cache;
mod command;
pub mod cpu;
pub mod deferred;
mod device;
pub mod driver;
mod error;
mod exit;
mod faults;
mod graph;
mod info;
#[cfg(test)]
mod interleavings;
pub mod interop;
mod lane;
mod listing;
mod log;
mod memory;
mod printing;
mod programs;
mod queue;
mod retire;
mod roster;
pub mod sync;
pub mod system;
mod throttle;
mod trace;
mod workers;

pub use command::{
    ArrayArgument, Call, Command, End, Given, Group, Indirect, Kernel, Module, NativeArray,
    Recording, Role, Source,
};
pub use device::Device;
pub use error::{Because, Error, ErrorKind, Result};
pub use exit::guarded;
pub use graph::{Event, Gate, panic_message};
pub use info::{DeviceKind, Info, Sharing};
pub use listing::Listed;
pub use memory::{
    Advice, Buffer, HostAccess, HostMemoryUsage, Kind, MemoryUsage, RawAllocation, Statistics,
    View, ram,
};
pub use queue::{Queue, QueueOptions};
