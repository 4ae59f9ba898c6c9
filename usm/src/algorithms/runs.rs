//! Combines values across a work-group, in order, with any operator and with no identity.
//!
//! Each member has a *run* of consecutive elements, whose total it puts in its *slot* of local memory.

use super::shape::place_in_group;
use super::tile::{clamped, put};
use crate::{Cell, Closure, Data, NdItem, function, kernel_type};

/// How many slots one member goes through in [`meet`]. It is odd, as a tile's depth is.
const STRETCH: usize = 17;

/// Totals in local memory, with the operator that combines them.
#[function]
pub(super) trait Slots: Copy {
    type Total: Copy;

    fn count(self) -> usize;
    fn read(self, slot: usize) -> Self::Total;
    fn write(self, slot: usize, total: Self::Total);
    fn combine(self, first: Self::Total, second: Self::Total) -> Self::Total;

    /// The bytes of a total, which is how it goes to other work-groups.
    fn size(self) -> usize;
    /// Zero, beyond the last byte.
    fn read_byte(self, slot: usize, nth: usize) -> u8;
    /// Nothing, beyond the last byte.
    fn write_byte(self, slot: usize, nth: usize, byte: u8);
}

/// Totals that are `Data`.
#[kernel_type]
#[derive(Clone, Copy)]
pub(super) struct Plain<'a, T: Data, F> {
    pub(super) cells: &'a [Cell<T>],
    pub(super) op: F,
}

#[function]
impl<T: Data, F: Closure<(T, T), Output = T>> Slots for Plain<'_, T, F> {
    type Total = T;

    fn count(self) -> usize {
        self.cells.len()
    }

    fn read(self, slot: usize) -> T {
        clamped(self.cells, slot).get()
    }

    fn write(self, slot: usize, total: T) {
        clamped(self.cells, slot).set(total);
    }

    fn combine(self, first: T, second: T) -> T {
        self.op.call((first, second))
    }

    fn size(self) -> usize {
        size_of::<T>()
    }

    fn read_byte(self, slot: usize, nth: usize) -> u8 {
        clamped(self.cells, slot).__bytes().get(nth).map_or(0, |byte| byte.get())
    }

    fn write_byte(self, slot: usize, nth: usize, byte: u8) {
        put(clamped(self.cells, slot).__bytes(), nth, byte);
    }
}

#[function]
pub(super) fn join<S: Slots>(slots: S, total: Option<S::Total>, next: S::Total) -> S::Total {
    match total {
        Some(total) => slots.combine(total, next),
        None => next,
    }
}

/// As [`join`], where either may be missing.
#[function]
pub(super) fn join_any<S: Slots>(
    slots: S,
    first: Option<S::Total>,
    second: Option<S::Total>,
) -> Option<S::Total> {
    match second {
        Some(second) => Some(join(slots, first, second)),
        None => first,
    }
}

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

/// Puts the total of this member's run in its slot. Returns how many members have a run.
#[function]
pub(super) fn total_runs<S: Slots>(
    item: NdItem,
    slots: S,
    len: usize,
    span: usize,
    element: impl Fn(usize) -> S::Total,
) -> usize {
    let mut total = None;
    along_run(item, len, span, |at| total = Some(join(slots, total, element(at))));
    if let Some(total) = total {
        slots.write(place_in_group(item), total);
    }
    len.div_ceil(span / item.local_size()[0])
}

/// Waits for the first `count` slots, and scans each stretch of them, for [`before`].
#[function]
pub(super) async fn meet<S: Slots>(item: NdItem, slots: S, count: usize) {
    let first = place_in_group(item) * STRETCH;
    item.barrier().await;
    if first < count {
        let mut total = slots.read(first);
        for step in 1..STRETCH {
            if first + step < count {
                total = slots.combine(total, slots.read(first + step));
                slots.write(first + step, total);
            }
        }
    }
    item.barrier().await;
}

/// After [`meet`], `carry` combined with the runs before `end`.
#[function]
pub(super) fn before<S: Slots>(
    item: NdItem,
    slots: S,
    end: usize,
    carry: Option<S::Total>,
) -> Option<S::Total> {
    if end == 0 {
        return carry;
    }
    let (mut total, last) = (carry, end - 1);
    for stretch in 0..item.local_size()[0] / STRETCH {
        let at = stretch * STRETCH + STRETCH - 1;
        if at < last {
            total = Some(join(slots, total, slots.read(at)));
        }
    }
    Some(join(slots, total, slots.read(last)))
}

/// Leaves `carry` combined with the first `count` slots in this work-group's element of `totals`.
#[function]
pub(super) async fn conclude<T: Data, F: Closure<(T, T), Output = T>>(
    item: NdItem,
    slots: Plain<'_, T, F>,
    count: usize,
    carry: Option<T>,
    totals: &[Cell<T>],
) {
    meet(item, slots, count).await;
    if item.local_id()[0] == 0
        && let Some(total) = before(item, slots, count, carry)
    {
        totals[item.group_id()[0]].set(total);
    }
}
