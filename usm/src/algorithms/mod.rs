//! Parallel algorithms, on arrays of any kind and on any device.
//!
//! Each submits one command to a queue and returns without waiting for it. One that computes a
//! value returns a [`Scalar`], which stays on the device until it is read. Operators, transforms
//! and predicates are made by [`closure!`](crate::closure).
//!
//! ```
//! use usm::algorithms::{select, sort, sum};
//! use usm::prelude::*;
//!
//! let q = Queue::new(&Device::best()?)?;
//! let readings = DeviceArray::from_slice(&q, &[4.5f32, -1.0, 2.5, 0.5])?;
//! let (mut kept, floor) = (DeviceArray::zeroed(&q, 4)?, 1.0);
//! let count = select(&q, &readings, &mut kept, closure!(|x| x > floor))?.get()?;
//! let mut kept = kept.slice_mut(..count);
//! sort(&q, &mut kept)?;
//! assert_eq!(kept.to_vec()?, [2.5, 4.5]);
//! assert_eq!(sum(&q, &kept)?.get()?, 7.0);
//! # Ok::<(), usm::Error>(())
//! ```
//!
//! Lengths that do not fit are [`InvalidArgument`](crate::ErrorKind::InvalidArgument), and nothing
//! is submitted. What depends on the data, such as an index out of bounds, is a
//! [`KernelFault`](crate::ErrorKind::KernelFault), which whatever reads the result reports.
//!
//! How elements are grouped depends only on the device, the types and the length, so
//! floating-point results repeat bit for bit.

// No work-group ever waits for another: what one needs of the others, an earlier launch has left.
// Every kernel is generic, so a program compiles only those that it uses.
#![forbid(unsafe_code)]

mod extremes;
mod histogram;
mod permute;
mod reduce;
mod runs;
mod scalar;
mod scan;
mod select;
mod shape;
mod sort;
mod sum;

pub use extremes::{maximum, minimum};
pub use histogram::histogram;
pub use permute::{gather, scatter};
pub use reduce::{reduce, transform_reduce};
pub use scalar::Scalar;
pub use scan::{exclusive_scan, inclusive_scan};
pub use select::select;
pub use sort::{sort, sort_pairs};
pub use sum::{dot, sum};
use usm_runtime::Because;

use crate::queue_or_group::submit;
use crate::{CommandGroup, Data, DeviceArray, ErrorKind, Result};

/// A new array for the operations of `group`.
fn temporary<T: Data>(group: &CommandGroup, len: usize) -> Result<DeviceArray<T>> {
    DeviceArray::zeroed(&group.queue, len)
}

/// Checks that two arguments of `algorithm`, each given as its name and its length, are as long.
fn expect_equal(algorithm: &str, (one, len): (&str, usize), other: (&str, usize)) -> Result<()> {
    if len == other.1 {
        return Ok(());
    }
    Err(ErrorKind::InvalidArgument.because(format!(
        "cannot run `{algorithm}`: `{one}` has {len} elements and `{}` has {}; make them equal, or \
         pass a slice",
        other.0, other.1
    )))
}
