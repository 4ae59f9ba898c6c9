//! The totals that a work-group keeps in local memory, and how they combine.

use super::tile::{clamped, put};
use crate::{Cell, Closure, Data, function, kernel_type};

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

/// Counts of elements. No array has 2⁴⁸, so only six bytes of each go to other work-groups.
#[kernel_type]
#[derive(Clone, Copy)]
pub(super) struct Counts<'a>(pub(super) &'a [Cell<usize>]);

pub(super) const COUNT_SIZE: usize = 6;

#[function]
impl Slots for Counts<'_> {
    type Total = usize;

    fn count(self) -> usize {
        self.0.len()
    }

    fn read(self, slot: usize) -> usize {
        clamped(self.0, slot).get() % (1 << (8 * COUNT_SIZE))
    }

    fn write(self, slot: usize, total: usize) {
        clamped(self.0, slot).set(total);
    }

    fn combine(self, first: usize, second: usize) -> usize {
        first + second
    }

    fn size(self) -> usize {
        COUNT_SIZE
    }

    fn read_byte(self, slot: usize, nth: usize) -> u8 {
        (self.read(slot) >> (8 * nth.min(COUNT_SIZE))) as u8
    }

    fn write_byte(self, slot: usize, nth: usize, byte: u8) {
        if nth == 0 {
            // No work-group sends the last two bytes.
            self.write(slot, 0);
        }
        put(clamped(self.0, slot).__bytes(), nth, byte);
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
