//! Memory: blocks, pools and limits. It knows what is held, and where an array's data is current.
//!
//! It knows commands only as [`Holder`]s, which it keeps and hands back, and never waits for.

mod allocator;
mod block;
mod guards;
mod indirect_access;
mod pool;
mod pools;
pub mod ram;
mod raw;
mod reservations;
mod residency;
mod usage;

pub(crate) use allocator::DriverAllocator;
pub(crate) use block::{Block, Keeper};
pub(crate) use guards::Guards;
pub(crate) use pool::{Grant, OnRelease, Pool, Promise, Purpose, Shortage, Supply};
pub(crate) use pools::Pools;
pub use raw::RawAllocation;
pub(crate) use raw::Registry;
pub(crate) use reservations::{MirrorReservations, Reservation};
pub(crate) use residency::{Copies, Current, Place, Residency};
pub(crate) use usage::Usage;
pub use usage::{HostMemoryUsage, MemoryUsage};

/// Names a command that uses memory.
pub(crate) trait Holder: Clone + PartialEq + Send + Sync + 'static {}
