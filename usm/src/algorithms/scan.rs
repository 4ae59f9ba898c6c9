//! Scans. One launch totals each tile, the totals are scanned in the same way, and a last launch
//! scans each tile from the total of those before it.

use super::reduce::{optional, same, tile_totals};
use super::runs::{before, join, load, meet, total_runs};
use super::shape::{Pass, Shape, place_in_group};
use super::{expect_equal, submit, temporary};
use crate::{
    Cell, Closure, CommandGroup, Data, DeviceArray, Input, NdItem, Output, QueueOrGroup, Result,
    kernel, local,
};

/// Sets each element of `output` to those of `input` up to it, combined by `op`. That has to be
/// associative, but need not commute.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let heights = DeviceArray::from_slice(&q, &[1.0, 3.0, 2.0, 5.0])?;
/// let mut records = DeviceArray::zeroed(&q, 4)?;
/// usm::algorithms::inclusive_scan(&q, &heights, &mut records, closure!(f32::max))?;
/// assert_eq!(records.to_vec()?, [1.0, 3.0, 3.0, 5.0]);
/// # Ok::<(), usm::Error>(())
/// ```
pub fn inclusive_scan<T: Data, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    expect_equal("inclusive_scan", ("input", input.len()), ("output", output.len()))?;
    submit(on, "inclusive_scan", |group| scan(group, input, output, None, op))
        .map(|(event, ())| event)
}

/// As [`inclusive_scan`], of `init` and the elements before each.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let lengths = DeviceArray::from_slice(&q, &[2u32, 0, 3, 1])?;
/// let mut starts = DeviceArray::zeroed(&q, 4)?;
/// usm::algorithms::exclusive_scan(&q, &lengths, &mut starts, 0, closure!(|a, b| a + b))?;
/// assert_eq!(starts.to_vec()?, [0, 2, 2, 5]);
/// # Ok::<(), usm::Error>(())
/// ```
pub fn exclusive_scan<T: Data, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    init: T,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    expect_equal("exclusive_scan", ("input", input.len()), ("output", output.len()))?;
    submit(on, "exclusive_scan", |group| scan(group, input, output, Some(init), op))
        .map(|(event, ())| event)
}

/// The scan is exclusive if there is an `init`.
pub(super) fn scan<T: Data>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    init: Option<T>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<()> {
    let init = optional(group, init)?;
    scan_from(group, input, output, &init, op)
}

fn scan_from<T: Data>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    init: &DeviceArray<T>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<()> {
    let shape = Shape::tiled::<T>(group.queue.device());
    let (range, groups) = (shape.range(input.len()), shape.groups(input.len()));
    let mut carries = None;
    if groups > 1 {
        let totals = tile_totals(group, input, init, op, same(), Pass::Alone)?;
        let carries = carries.insert(temporary(group, groups)?);
        scan_from(group, &totals, carries, init, op)?;
    }
    let (tile, runs) = (local(shape.span), local(shape.width));
    let carries = carries.as_ref().unwrap_or(init);
    let call = scan_tiles(input, carries, !init.is_empty(), op, tile, runs, output);
    group.launch(range, call.replacing(&["output"]))
}

/// `carries` is the same sort of scan, of the tiles' totals.
#[kernel]
async fn scan_tiles<T: Data, F: Closure<(T, T), Output = T>>(
    item: NdItem,
    input: &[T],
    carries: &[T],
    exclusive: bool,
    op: F,
    tile: &[Cell<T>],
    runs: &[Cell<T>],
    output: &[Cell<T>],
) {
    let (member, [width], [group]) = (place_in_group(item), item.local_size(), item.group_id());
    let (start, len) = load(item, input, tile).await;
    let count = total_runs(item, op, tile, len, runs);
    meet(item, op, runs, count).await;

    let depth = tile.len() / width;
    if member < count {
        // The first tile of an inclusive scan has no carry.
        let carry = carries.get(if exclusive { group } else { group.wrapping_sub(1) }).copied();
        let mut total = before(op, runs, member, carry);
        for step in 0..depth {
            let at = member * depth + step;
            if at < len {
                let next = join(op, total, tile[at].get());
                tile[at].set(if exclusive { total.unwrap_or(next) } else { next });
                total = Some(next);
            }
        }
    }
    item.barrier().await;
    for step in 0..depth {
        let at = step * width + member;
        if let Some(element) = output.get(start + at) {
            element.set(tile[at].get());
        }
    }
}
