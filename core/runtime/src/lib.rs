//! The untyped core of `usm`: allocations, pools, the dependency graph and retirement.
//!
//! This crate is internal and has no stable API; depend on `usm`. It names no driver: back ends
//! implement [`driver::Driver`], and all policy is here.
//!
//! # Layers
//!
//! Each uses only those that come before it in this table, and `tests/layers.rs` checks that.
//!
//! | Layer | Job |
//! |---|---|
//! | `support` | errors, locks, threads, and what the system says |
//! | `driver` | the trait that a back end implements, and what a device reports |
//! | `memory` | blocks, pools and limits: what is held, and where it is current |
//! | `graph` | uses, edges and phases, as a state machine that knows no driver and no memory |
//! | `execute` | arrays, binding, transfers, dispatch, retirement, host tasks and the exit |
//! | `submit` | checks, variants, groups and fusion: from a call to a command |
//! | `diagnostics` | the trace, Graphviz and statistics |
//!
//! # Locks
//!
//! There is no process-wide lock. Those that nest are taken in this order:
//!
//! 1. a recording;
//! 2. a queue's window of postponed commands;
//! 3. a device's retirement;
//! 4. a command's job;
//! 5. a device's list of mirrors, or a stream;
//! 6. the states of arrays, in the order of their ids;
//! 7. a pool, a throttle or a queue;
//! 8. a command's watchers.
//!
//! The user's code runs under none of them, but for the body of a native command, which holds its
//! job and its stream. Tasks, wakers, drops and the log each have threads of their own, so none of
//! them waits behind another sort.

mod diagnostics;
pub mod driver;
mod execute;
mod graph;
#[cfg(test)]
mod interleavings;
mod memory;
mod submit;
mod support;

pub use diagnostics::{Statistics, graphviz, open, statistics};
pub use driver::{Advice, DeviceKind, Info, Sharing, audit, cache, cpu, interop};
pub use execute::{
    Buffer, Device, Event, Fusion, Gate, HostAccess, Kernel, Kind, NativeArray, QueueOptions, View,
    allocate_raw, find_raw,
};
pub use memory::{HostMemoryUsage, MemoryUsage, RawAllocation, ram};
pub use submit::{
    ArrayArgument, Call, Command, End, Given, Group, Indirect, Listed, Module, Queue, Recording,
    Role, Source,
};
pub use support::exiting::guarded;
pub use support::{Because, Error, ErrorKind, Result, deferred, panic_message, sync, system};
