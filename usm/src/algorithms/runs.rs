//! Combines values across a work-group, in order, with any operator and with no identity.
//!
//! Each member has a *run* of elements, whose total it puts in the local array `runs`.

use super::shape::place_in_group;
use crate::{Cell, Closure, Data, NdItem, function};

/// How many runs one member goes through in [`meet`]. It is odd, as a tile's depth is.
const SEGMENT: usize = 17;

#[function]
pub(super) fn join<T: Data, F: Closure<(T, T), Output = T>>(op: F, total: Option<T>, next: T) -> T {
    match total {
        Some(total) => op.call((total, next)),
        None => next,
    }
}

/// Puts in `runs` the total of this member's consecutive elements among the first `len` of `tile`.
/// Returns how many members have any.
#[function]
pub(super) fn total_runs<T: Data, F: Closure<(T, T), Output = T>>(
    item: NdItem,
    op: F,
    tile: &[Cell<T>],
    len: usize,
    runs: &[Cell<T>],
) -> usize {
    let (member, depth) = (place_in_group(item), tile.len() / runs.len());
    let first = member * depth;
    if first < len {
        let mut total = tile[first].get();
        for step in 1..depth {
            if first + step < len {
                total = op.call((total, tile[first + step].get()));
            }
        }
        runs[member].set(total);
    }
    len.div_ceil(depth)
}

/// Waits for the first `count` of `runs`, and scans each segment of them, for [`before`].
#[function]
pub(super) async fn meet<T: Data, F: Closure<(T, T), Output = T>>(
    item: NdItem,
    op: F,
    runs: &[Cell<T>],
    count: usize,
) {
    // As in `before`, the remainders change nothing, but prove that the indices are in bounds.
    let first = place_in_group(item) * SEGMENT;
    item.barrier().await;
    if first < count {
        let mut total = runs[first % runs.len()].get();
        for step in 1..SEGMENT {
            if first + step < count {
                let run = &runs[(first + step) % runs.len()];
                total = op.call((total, run.get()));
                run.set(total);
            }
        }
    }
    item.barrier().await;
}

/// After [`meet`], `carry` combined with the runs before `end`.
#[function]
pub(super) fn before<T: Data, F: Closure<(T, T), Output = T>>(
    op: F,
    runs: &[Cell<T>],
    end: usize,
    carry: Option<T>,
) -> Option<T> {
    if end == 0 {
        return carry;
    }
    let (mut total, last) = (carry, (end - 1) % runs.len());
    for segment in 0..runs.len() / SEGMENT {
        let at = segment * SEGMENT + SEGMENT - 1;
        if at < last {
            total = Some(join(op, total, runs[at].get()));
        }
    }
    Some(join(op, total, runs[last].get()))
}

/// Leaves `carry` combined with the first `count` of `runs` in this work-group's element of `totals`.
#[function]
pub(super) async fn conclude<T: Data, F: Closure<(T, T), Output = T>>(
    item: NdItem,
    op: F,
    (runs, count): (&[Cell<T>], usize),
    carry: Option<T>,
    totals: &[Cell<T>],
) {
    meet(item, op, runs, count).await;
    if item.local_id()[0] == 0
        && let Some(total) = before(op, runs, count, carry)
    {
        totals[item.group_id()[0]].set(total);
    }
}

/// Copies this work-group's span of `input` to `tile`, and waits. Returns its start and its length.
#[function]
pub(super) async fn load<T: Data>(item: NdItem, input: &[T], tile: &[Cell<T>]) -> (usize, usize) {
    let (member, [width]) = (place_in_group(item), item.local_size());
    let start = item.group_id()[0] * tile.len();
    for step in 0..tile.len() / width {
        let at = step * width + member;
        if let Some(&element) = input.get(start + at) {
            tile[at].set(element);
        }
    }
    item.barrier().await;
    (start, tile.len().min(input.len() - start))
}
