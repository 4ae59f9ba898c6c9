//! Raw allocations and pointers, for porting code that uses unified shared memory line by line.
//!
//! The functions follow OpenCL's extension `cl_intel_unified_shared_memory` and SYCL's
//! `malloc_device`, `memcpy` and `free`. As in those, the runtime does not know which commands use
//! an allocation. You order the commands yourself, with events or an in-order queue, and you free
//! the allocation. Arrays such as [`DeviceArray`](crate::DeviceArray) do both for you, so prefer
//! them in new code.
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
//!
//! A function that submits a command returns without waiting for it. Its parameter `command` is a
//! `&Queue`, or a [`Command`](crate::Command) with events or a label. Lengths count elements, and
//! not bytes. The manual's page `docs/raw.md` sets each function beside its counterpart in SYCL and
//! OpenCL.
//!
//! # Errors
//!
//! Every function with a parameter `command` returns
//! [`InvalidArgument`](crate::ErrorKind::InvalidArgument), and submits nothing, in these cases:
//!
//! - A [`Ptr`](crate::Ptr) does not point into a raw allocation of the queue's device. It may have
//!   been freed, or belong to another device or to an array.
//! - The range goes past the end of its allocation.
//! - The command declares an array with `reads` or `writes`.
//! - The call is inside the closure of the queue's `group` or `record`.
//!
//! The pointers of an empty range are not checked, and neither is what a kernel does with a
//! pointer.

mod allocation;
mod commands;

pub use allocation::{
    Allocation, Options, Place, allocate, allocate_with, cast, from_host, offers, query, to_host,
};
pub use commands::{
    advise, copy, download, fill, free, free_after, free_blocking, migrate, upload,
};
pub use usm_runtime::driver::RawKind as Kind;
