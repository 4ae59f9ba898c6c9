//! Merges, and the sorts that take a comparator.
//!
//! A sort first sorts each tile in local memory, and then merges runs of tiles in pairs, going between
//! the array and a temporary. `path` says how many work-items share one merge.

mod across;
mod path;
mod within;

use across::{find_splits, merge_tiles};
use within::{RoomArgs, sort_tiles};

use super::segments::check_offsets;
use super::shape::{Shape, Tiling};
use super::{cleared, expect_equal, nothing, run, temporary};
use crate::{
    Closure, CommandGroup, Data, DeviceArray, Input, Int, Number, Output, QueueOrGroup, Result,
    closure, local,
};

/// The most elements that a member merges in a row.
const DEPTH: usize = 15;

/// Merges two sorted arrays into `output`.
///
/// `less` says whether its first argument goes before its second, and both inputs have to be in
/// that order. Where elements are equal, those of `left` come first. If an input is not sorted, or
/// `less` is not a consistent order, `output` still gets each element exactly once.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let (a, b) = (DeviceArray::from_slice(&q, &[1, 4, 9])?, DeviceArray::from_slice(&q, &[2, 4])?);
/// let mut both = DeviceArray::zeroed(&q, 5)?;
/// usm::algorithms::merge(&q, &a, &b, &mut both, closure!(|a: i32, b: i32| a < b))?;
/// assert_eq!(both.to_vec()?, [1, 2, 4, 4, 9]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` unless `output` is as long as `left` and `right` together.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn merge<T: Data, Q: QueueOrGroup>(
    on: &Q,
    left: &(impl Input<T> + ?Sized),
    right: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    less: impl Closure<(T, T), Output = bool>,
) -> Result<Q::Submitted> {
    let len = left.len() + right.len();
    expect_equal("merge", ("left` with `right", len), ("output", output.len()))?;
    run(on, "merge", |group| {
        let (mut plan, none) = (Plan::new::<T>(group, len)?, nothing::<u8>(on)?);
        plan.merge::<T, u8, false>(group, (left, right), &none, 0, output, less)
    })
}

/// Sorts elements of any type with the comparator `less`, which says whether its first argument
/// goes before its second.
///
/// The sort is stable: equal elements keep their order. It takes a temporary array as large as
/// `array`. For numbers in ascending order, [`sort`](fn@super::sort) is faster.
///
/// If `less` is not a consistent order, as with `<` on floats that include a NaN, the result is
/// some permutation of the input.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[31, 12, 35, 14, 20])?;
/// usm::algorithms::sort_by(&q, &mut a, closure!(|a: i32, b: i32| a / 10 > b / 10))?;
/// assert_eq!(a.to_vec()?, [31, 35, 20, 12, 14]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
pub fn sort_by<T: Data, Q: QueueOrGroup>(
    on: &Q,
    array: &mut (impl Output<T> + ?Sized),
    less: impl Closure<(T, T), Output = bool>,
) -> Result<Q::Submitted> {
    run(on, "sort_by", |group| sort::<T, u8, false>(group, array, &nothing(on)?, less))
}

/// Sorts each segment of `keys` separately, in the order that [`sort`](fn@super::sort) uses.
///
/// Segment `i` is `keys[offsets[i]..offsets[i + 1]]`. Elements that are in no segment stay where
/// they are.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut columns = DeviceArray::from_slice(&q, &[7, 2, 9, 4, 1])?;
/// let rows = DeviceArray::from_slice(&q, &[0u32, 2, 2, 5])?;
/// usm::algorithms::sort_segments(&q, &mut columns, &rows)?;
/// assert_eq!(columns.to_vec()?, [2, 7, 1, 4, 9]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
///
/// Whatever reads the result gets `KernelFault` if an offset is past the end of `keys`, or is less
/// than the offset before it.
pub fn sort_segments<K: Number, I: Int, Q: QueueOrGroup>(
    on: &Q,
    keys: &mut (impl Output<K> + ?Sized),
    offsets: &(impl Input<I> + ?Sized),
) -> Result<Q::Submitted> {
    run(on, "sort_segments", |group| sort::<K, I, true>(group, keys, offsets, by_rank()))
}

/// Sorts each segment of `array` separately, with the comparator `less`.
///
/// The segments are those of [`sort_segments`], and each is sorted stably, as by [`sort_by`].
///
/// # Errors
///
/// It has the same errors as [`sort_segments`].
pub fn sort_segments_by<T: Data, I: Int, Q: QueueOrGroup>(
    on: &Q,
    array: &mut (impl Output<T> + ?Sized),
    offsets: &(impl Input<I> + ?Sized),
    less: impl Closure<(T, T), Output = bool>,
) -> Result<Q::Submitted> {
    run(on, "sort_segments_by", |group| sort::<T, I, true>(group, array, offsets, less))
}

fn by_rank<K: Number>() -> impl Closure<(K, K), Output = bool> {
    closure!(|a: K, b: K| a.__rank() < b.__rank())
}

pub(super) fn sort<T: Data, I: Int, const SEGMENTS: bool>(
    group: &mut CommandGroup,
    array: &mut (impl Output<T> + ?Sized),
    offsets: &(impl Input<I> + ?Sized),
    less: impl Closure<(T, T), Output = bool>,
) -> Result<()> {
    let len = array.len();
    if SEGMENTS {
        group.launch(offsets.len(), check_offsets(offsets, len))?;
    }
    let mut plan = Plan::new::<T>(group, len)?;
    let levels = plan.shape.groups(len).next_power_of_two().ilog2();
    let mut other = temporary(group, if levels > 0 { len } else { 0 })?;

    // The last merge has to end in the array.
    let moves = levels % 2 == 1;
    let call =
        sort_tiles::<T, I, _, SEGMENTS>(array, offsets, less, plan.room(), moves, &mut other);
    group.launch(plan.shape.range(len), call.replacing(&["other"]))?;
    for level in 1..=levels {
        if (levels - level).is_multiple_of(2) {
            plan.merge::<T, I, SEGMENTS>(group, (&other, &other), offsets, level, array, less)?;
        } else {
            plan.merge::<T, I, SEGMENTS>(
                group,
                (&*array, &*array),
                offsets,
                level,
                &mut other,
                less,
            )?;
        }
    }
    Ok(())
}

/// The tiles of some merges, and what their launches leave for each other.
struct Plan {
    shape: Shape,
    /// The elements that a member merges in a row. A lone member has several such runs.
    depth: usize,
    splits: DeviceArray<usize>,
    /// A word that is set once the comparator has been found not to be a consistent order.
    disorder: DeviceArray<u32>,
}

impl Plan {
    fn new<T>(group: &mut CommandGroup, len: usize) -> Result<Self> {
        let tiling = Tiling { element: 2 * size_of::<T>() + 1, member: 4, depth: DEPTH };
        let Shape { width, span } = Shape::tiled(&group.queue, tiling);
        let depth = DEPTH.min(span / width);
        let shape = Shape { width, span: span / depth * depth };
        let tiles = Some(shape.groups(len)).filter(|&tiles| tiles > 1).unwrap_or(0);
        let (splits, disorder) = (temporary(group, tiles)?, cleared(group, tiles.min(1))?);
        Ok(Self { shape, depth, splits, disorder })
    }

    fn room<'a, T: Data>(&self) -> RoomArgs<'a, T> {
        RoomArgs { tiles: local(2 * self.shape.span), links: local(self.shape.span / self.depth) }
    }

    /// See [`across::sides`] for `level`.
    fn merge<T: Data, I: Int, const SEGMENTS: bool>(
        &mut self,
        group: &mut CommandGroup,
        (left, right): (&(impl Input<T> + ?Sized), &(impl Input<T> + ?Sized)),
        offsets: &(impl Input<I> + ?Sized),
        level: u32,
        output: &mut (impl Output<T> + ?Sized),
        less: impl Closure<(T, T), Output = bool>,
    ) -> Result<()> {
        let room = self.room();
        let Self { shape, splits, disorder, .. } = self;
        if !splits.is_empty() {
            let tiles = splits.len();
            group.launch(
                tiles,
                find_splits::<T, I, _, SEGMENTS>(
                    left, right, offsets, level, shape.span, less, splits, disorder,
                ),
            )?;
        }
        let range = shape.range(output.len());
        let call = merge_tiles::<T, I, _, SEGMENTS>(
            left, right, offsets, level, splits, disorder, less, room, output,
        );
        group.launch(range, call.replacing(&["output"]))
    }
}
