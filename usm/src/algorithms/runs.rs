//! Combines values across a work-group, in order, with any operator and with no identity.
//!
//! Each member has a *run* of consecutive elements, whose total it puts in its *slot* of local memory.

use super::shape::place_in_group;
use super::slots::{Plain, Slots, join};
use crate::{Cell, Closure, Data, NdItem, function};

/// How many slots one member goes through in [`meet`]. It is odd, so that the members' reads fall
/// into different banks of local memory.
const STRETCH: usize = 17;

/// Visits this member's run, as far as it is among the first `len` of a tile of `span` elements.
#[function]
pub(super) fn along_run(item: NdItem, len: usize, span: usize, mut visit: impl FnMut(usize)) {
    let depth = span / item.local_size()[0];
    let first = place_in_group(item) * depth;
    if len >= span {
        for step in 0..depth {
            visit(first + step);
        }
    } else {
        for at in first..len.min(first + depth) {
            visit(at);
        }
    }
}

/// The total of this member's run, if it has one.
#[function]
pub(super) fn total_run<T: Data, F: Closure<(T, T), Output = T>>(
    item: NdItem,
    slots: Plain<'_, T, F>,
    tile: &[Cell<T>],
    len: usize,
) -> Option<T> {
    let mut total = None;
    along_run(item, len, tile.len(), |at| total = Some(join(slots, total, tile[at].get())));
    total
}

/// How many members have a run, in a tile of `span` with `len` elements.
#[function]
pub(super) fn runs_in(item: NdItem, len: usize, span: usize) -> usize {
    (len.min(span) as u32).div_ceil((span / item.local_size()[0]) as u32) as usize
}

/// Puts each member's total in its slot, and scans the first `count`, for [`before`]. A member for each
/// stretch of slots scans that, and then one member scans the last slots of the stretches.
#[function]
pub(super) async fn meet<S: Slots>(item: NdItem, slots: S, total: Option<S::Total>, count: usize) {
    let (member, [width]) = (place_in_group(item), item.local_size());
    if let Some(total) = total {
        slots.write(member, total);
    }
    let count = count.min(width);
    item.barrier().await;
    scan_slots(slots, [member * STRETCH, 1, STRETCH], count);
    item.barrier().await;
    if width >= 2 * STRETCH {
        if member == 0 {
            scan_slots(slots, [STRETCH - 1, STRETCH, width / STRETCH], count);
        }
        item.barrier().await;
    }
}

/// Scans up to `len` slots, a `step` apart from the `first`, as far as they are below `count`.
#[function]
fn scan_slots<S: Slots>(slots: S, [first, step, len]: [usize; 3], count: usize) {
    let scan = |len: usize| {
        let mut total = slots.read(first);
        for nth in 1..len {
            total = slots.combine(total, slots.read(first + nth * step));
            slots.write(first + nth * step, total);
        }
    };
    if first + (len - 1) * step < count {
        // With a constant length, the reads are all under way at once.
        scan(len);
    } else if first < count {
        scan((count - first).div_ceil(step));
    }
}

/// After [`meet`], `carry` combined with the runs before `end`.
#[function]
pub(super) fn before<S: Slots>(slots: S, end: usize, carry: Option<S::Total>) -> Option<S::Total> {
    let (mut total, whole) = (carry, end - end % STRETCH);
    if whole > 0 {
        total = Some(join(slots, total, slots.read(whole - 1)));
    }
    if whole < end {
        total = Some(join(slots, total, slots.read(end - 1)));
    }
    total
}

/// Leaves `carry` combined with the first `count` members' totals in this work-group's element of `totals`.
#[function]
pub(super) async fn conclude<T: Data, F: Closure<(T, T), Output = T>>(
    item: NdItem,
    slots: Plain<'_, T, F>,
    (total, count): (Option<T>, usize),
    carry: Option<T>,
    totals: &[Cell<T>],
) {
    meet(item, slots, total, count).await;
    if item.local_id()[0] == 0
        && let Some(total) = before(slots, count, carry)
    {
        totals[item.group_id()[0]].set(total);
    }
}
