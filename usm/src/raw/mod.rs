//! Raw pointers: `cl_intel_unified_shared_memory` as it stands, for porting code line by line.
//!
//! The runtime does not know what uses a raw allocation. You order its commands, with events or an
//! in-order queue, and you free it. Arrays do both for you. The manual's page `docs/raw.md` sets
//! each call beside SYCL's, and says what is checked.
//!
//! ```
//! use usm::prelude::*;
//! use usm::raw::{self, Kind};
//!
//! let q = Queue::builder(&Device::select("host")?).in_order(true).build()?;
//! let (data, mut seen) = (raw::allocate::<u32>(q.device(), Kind::Device, 2)?, [0; 2]);
//! // SAFETY: the queue orders the commands, and the last waits while `seen` is still there.
//! unsafe {
//!     raw::fill(&q, data, 7, 2)?;
//!     raw::download(&q, data, seen.as_mut_ptr(), 2)?;
//!     raw::free_blocking(&q, data)?;
//! }
//! assert_eq!(seen, [7, 7]);
//! # Ok::<(), usm::Error>(())
//! ```

mod allocation;
mod commands;

pub use allocation::{
    Allocation, Options, Place, allocate, allocate_with, cast, from_host, offers, query, to_host,
};
pub use commands::{
    advise, copy, download, fill, free, free_after, free_blocking, migrate, upload,
};
pub use usm_runtime::driver::RawKind as Kind;
