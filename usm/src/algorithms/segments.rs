//! Segments of an array, as offsets give them, and the total of each.

use usm_runtime::Because;

use super::reduce::DEPTH;
use super::run;
use super::runs::{before, meet, runs_in, total_run};
use super::shape::{Shape, Tiling, place_in_group};
use super::slots::Plain;
use super::tile::{load, part, put};
use crate::{
    Cell, Closure, Combine, Data, ErrorKind, Input, Int, Item, NdItem, Number, Output,
    QueueOrGroup, Result, function, kernel, local,
};

/// The longest segment that one member totals alone.
const SHORT: usize = 64;

/// Reduces each segment of `input` to one element of `output`.
///
/// Segment `i` is `input[offsets[i]..offsets[i + 1]]`, so `offsets` has one element more than
/// `output`. Each total starts from `init`, which is also the total of an empty segment. `op` has
/// to be associative, but it need not be commutative.
///
/// One work-group totals a whole segment. If you have only a few very long ones,
/// [`reduce`](super::reduce()) on slices is faster.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let values = DeviceArray::from_slice(&q, &[1, 2, 3, 4, 5])?;
/// let rows = DeviceArray::from_slice(&q, &[0u32, 2, 2, 5])?;
/// let mut sums = DeviceArray::zeroed(&q, 3)?;
/// usm::algorithms::reduce_segments(&q, &values, &rows, &mut sums, 0, closure!(|a, b| a + b))?;
/// assert_eq!(sums.to_vec()?, [3, 0, 12]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` unless `offsets` has exactly one element more than `output`.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
///
/// Whatever reads the result gets `KernelFault` if an offset is past the end of `input`, or is less
/// than the offset before it.
pub fn reduce_segments<T: Data, I: Int, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    offsets: &(impl Input<I> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    init: T,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    let (segments, size) = (output.len(), size_of::<T>());
    if offsets.len() != segments + 1 {
        return Err(ErrorKind::InvalidArgument.because(format!(
            "cannot run `reduce_segments`: `output` has {segments} elements, so `offsets` needs {}, \
             and has {}",
            segments + 1,
            offsets.len()
        )));
    }
    run(on, "reduce_segments", |group| {
        let shape =
            Shape::tiled(&group.queue, Tiling { element: size, member: size, depth: DEPTH });
        // A work-group takes as many segments as fill a tile, if they are of the mean length.
        let batch = (shape.span / input.len().div_ceil(segments.max(1)).max(1)).max(1);
        let (tile, slots) = (local(shape.span), local(shape.width));
        let call = total_segments(input, offsets, batch, init, op, tile, slots, output);
        group
            .launch(Shape { span: batch, ..shape }.range(segments), call.replacing(&["output"]))?;
        group.launch(offsets.len(), check_offsets(offsets, input.len()))
    })
}

/// Faults if the offsets are wrong. The other kernels clamp the offsets, so that they need no
/// checks.
#[kernel]
pub(super) fn check_offsets<I: Int>(item: Item, offsets: &[I], len: usize) {
    let [i] = item.id();
    assert!(usize::cast(offsets[i]) <= len, "an element of `offsets` is out of bounds");
    assert!(offsets[i.saturating_sub(1)] <= offsets[i], "the elements of `offsets` do not ascend");
}

/// The start and the end of a segment, or two zeros if there is no such segment.
#[function]
pub(super) fn bounds<I: Int>(offsets: &[I], segment: usize) -> [usize; 2] {
    match (offsets.get(segment), offsets.get(segment.wrapping_add(1))) {
        (Some(start), Some(end)) => [usize::cast(*start), usize::cast(*end)],
        _ => [0, 0],
    }
}

#[function]
fn elements<'a, T, I: Int>(input: &'a [T], offsets: &[I], segment: usize) -> &'a [T] {
    let [start, end] = bounds(offsets, segment);
    part(input, start, end.saturating_sub(start))
}

/// The members take a segment each. They then go through the long ones together, a tile at a time.
#[kernel]
async fn total_segments<T: Data, I: Int, F: Closure<(T, T), Output = T>>(
    item: NdItem,
    input: &[T],
    offsets: &[I],
    batch: usize,
    init: T,
    op: F,
    tile: &[Cell<T>],
    slots: &[Cell<T>],
    output: &[Cell<T>],
) {
    let (member, [width], [group]) = (place_in_group(item), item.local_size(), item.group_id());
    let (slots, end) = (Plain { cells: slots, op }, output.len().min((group + 1) * batch));
    for first in (group * batch..end).step_by(width) {
        let own = elements(input, offsets, first + member);
        let mut is_left = first + member < end;
        if is_left && own.len() <= SHORT {
            put(output, first + member, own.iter().fold(init, |total, x| op.call((total, *x))));
            is_left = false;
        }
        for _ in 0..width {
            let next = if is_left { member as u32 } else { u32::MAX };
            let next = item.reduce(next, Combine::Min).await as usize;
            if next >= width {
                break;
            }
            let (long, mut total) = (elements(input, offsets, first + next), init);
            for start in (0..long.len()).step_by(tile.len()) {
                load(item, long, start, tile);
                item.barrier().await;
                let len = tile.len().min(long.len() - start);
                let count = runs_in(item, len, tile.len());
                meet(item, slots, total_run(item, slots, tile, len), count).await;
                if member == next {
                    total = before(slots, count, Some(total)).unwrap_or(total);
                }
            }
            if member == next {
                put(output, first + next, total);
                is_left = false;
            }
        }
    }
}
