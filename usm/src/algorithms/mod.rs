//! Parallel algorithms for arrays: reductions, scans, sorts, merges, selection and histograms.
//!
//! They run on every device, and take arrays of any kind or slices of them. This example keeps the
//! readings above a threshold, sorts them and adds them up:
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
//! # Calling an algorithm
//!
//! The first argument, `on`, says where the work goes. Given a [`Queue`](crate::Queue), the
//! algorithm submits its kernels as one command and returns without waiting for them. It can also
//! be given [the group of a `group` or `record` call](crate::QueueOrGroup), and then becomes a part
//! of that group.
//!
//! An algorithm that computes a single value returns a [`Scalar`], which keeps the value on the
//! device until you read it. The others return the command's [`Event`](crate::Event), or `()` in a
//! group.
//!
//! Operators, transforms, predicates and comparators run on the device, so you write them with
//! [`closure!`](crate::closure). A closure may be called more than once for an element. The order
//! in which elements are combined depends only on the device, the types and the length, so
//! floating-point results repeat bit for bit on one device.
//!
//! The manual's page `docs/algorithms.md` compares the algorithms, and gives their costs and
//! limits.
//!
//! # Errors
//!
//! If a call returns an error, it has submitted nothing. Each function lists the errors of its own
//! arguments. Besides those, every algorithm may return:
//!
//! - [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if a device array or a host array
//!   belongs to another device, or if the call is given the queue inside the closure of that
//!   queue's `group` or `record`.
//! - [`Unsupported`](crate::ErrorKind::Unsupported) if the device lacks something that your types
//!   or closures need, such as `f64`.
//! - [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if there is no room for a temporary array.
//! - Any other error of [a launch](crate::Queue::launch), such as
//!   [`Compile`](crate::ErrorKind::Compile).
//!
//! A mistake that depends on the data, such as an index out of bounds or a panic in your closure,
//! is found only when the kernels run. It is a [`KernelFault`](crate::ErrorKind::KernelFault), and
//! is reported by the event and by whatever reads the result.

// The words that these files share:
//
// - A *member* is a work-item of a work-group, and the group's *width* is how many it has.
// - A *span* is the consecutive elements that one work-group takes. It is a *tile* if the group keeps
//   it in local memory (`shape`, `tile`).
// - A member's *run* is its own consecutive elements of a tile, and the tile's *depth* is their
//   number (`runs`). In `by_key`, a run is also a stretch of equal keys, as it is in the API.
// - A *total* is some elements combined by the operator, and a *slot* is a place for one in local
//   memory (`slots`).
// - A queue's *manner* says whether work-groups are shaped for a GPU or for a CPU (`manner`). The
//   host has kernels of its own for the commonest algorithms (`host`).
//
// No kernel needs another work-group to be running: see `look_back`.
// Every kernel is generic, so a program compiles only those that it uses.
#![forbid(unsafe_code)]

mod bulky;
mod by_key;
mod difference;
mod extremes;
mod histogram;
mod host;
mod look_back;
pub(crate) mod manner;
mod merge;
mod permute;
mod reduce;
mod runs;
mod scalar;
mod scan;
mod search;
mod segments;
mod select;
mod shape;
mod slots;
mod sort;
mod sum;
mod tile;
mod top;

pub use by_key::{exclusive_scan_by_key, inclusive_scan_by_key, reduce_by_key, run_length_encode};
pub use difference::adjacent_difference;
pub use extremes::{maximum, minimum};
pub use histogram::histogram;
pub(crate) use manner::Manner;
pub use merge::{merge, sort_by, sort_segments, sort_segments_by};
pub use permute::{gather, scatter};
pub use reduce::{reduce, transform_reduce};
pub use scalar::Scalar;
pub use scan::{exclusive_scan, exclusive_scan_in_place, inclusive_scan, inclusive_scan_in_place};
pub use search::{lower_bound, upper_bound};
pub use segments::reduce_segments;
pub use select::{partition, select, unique};
pub use sort::{sort, sort_pairs};
pub use sum::{dot, sum};
pub use top::{bottom_k, top_k};
use usm_runtime::Because;

use crate::queue_or_group::submit;
use crate::{
    CommandGroup, Data, DeviceArray, ErrorKind, Int, Number, QueueOrGroup, Result, kernel,
};

/// As [`submit`], for an algorithm without a value.
pub(crate) fn run<Q: QueueOrGroup>(
    on: &Q,
    name: &'static str,
    list: impl FnOnce(&mut CommandGroup) -> Result<()>,
) -> Result<Q::Submitted> {
    submit(on, name, list).map(|(submitted, ())| submitted)
}

/// A new array for the operations of `group`. In a replay, it holds what the last one left.
fn temporary<T: Data>(group: &CommandGroup, len: usize) -> Result<DeviceArray<T>> {
    DeviceArray::zeroed(&group.queue, len)
}

/// A new array, which `group` sets to zero each time that it runs. A GPU goes from one kernel to the
/// next sooner than from a fill.
fn cleared<T: Int>(group: &mut CommandGroup, len: usize) -> Result<DeviceArray<T>> {
    let mut array = temporary(group, len)?;
    if len > 0 {
        group.launch(len, clear(&mut array))?;
    }
    Ok(array)
}

#[kernel]
fn clear<T: Int>(word: &mut T) {
    *word = T::ZERO;
}

/// An empty array, for a parameter that this form of a kernel does not use.
fn nothing<T: Data>(on: &impl QueueOrGroup) -> Result<DeviceArray<T>> {
    DeviceArray::zeroed(on.__queue(), 0)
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

/// Checks that the elements of an output of `algorithm` can hold an index of up to `most`.
fn expect_room<I: Int>(algorithm: &str, output: &str, most: usize) -> Result<()> {
    if most <= usize::cast(I::MAX) {
        return Ok(());
    }
    Err(ErrorKind::InvalidArgument.because(format!(
        "cannot run `{algorithm}`: `{output}` may have to hold {most}, which is too large for `{}`",
        std::any::type_name::<I>()
    )))
}
