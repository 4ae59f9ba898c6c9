//! Memory: the drivers' blocks, the arrays over them, and where each array's data is current.

mod allocate;
mod buffer;
mod mirrors;
mod pool;
mod residency;
mod storage;

pub use buffer::{Buffer, View};
pub(crate) use mirrors::{Mirrors, bind};
pub use pool::MemoryUsage;
pub(crate) use pool::{Block, Pool};
pub use storage::Kind;
pub(crate) use storage::Storage;
