//! Memory: the drivers' blocks, the arrays over them, and where each array's data is current.

mod allocate;
mod blanket;
mod block;
mod buffer;
mod claims;
mod eviction;
mod guards;
mod host;
mod mirrors;
mod pool;
mod pools;
pub mod ram;
mod raw;
mod report;
mod residency;
mod storage;
mod supplier;

pub(crate) use blanket::Blanket;
pub(crate) use block::Block;
pub use buffer::{Buffer, View};
pub(crate) use claims::Claim;
pub use guards::HostAccess;
pub(crate) use mirrors::{Mirrors, bind};
pub(crate) use pool::Pool;
pub(crate) use pools::Pools;
pub use raw::RawAllocation;
pub(crate) use raw::Registry;
pub use report::{HostMemoryUsage, MemoryUsage, Statistics};
pub use storage::{Advice, Kind};
pub(crate) use storage::{Home, Locked, Storage};
pub(crate) use supplier::Supplier;
