//! Memory: the drivers' blocks, the arrays over them, and where each array's data is current.

mod allocate;
mod blanket;
mod buffer;
mod guards;
mod host;
mod mirrors;
mod pool;
mod report;
mod residency;
mod storage;

pub(crate) use blanket::Blanket;
pub use buffer::{Buffer, View};
pub use guards::HostAccess;
pub(crate) use mirrors::{Mirrors, bind};
pub(crate) use pool::{Block, Pool, Supplier};
pub use report::{MemoryUsage, Statistics};
pub use storage::{Advice, Kind};
pub(crate) use storage::{Locked, Storage};
