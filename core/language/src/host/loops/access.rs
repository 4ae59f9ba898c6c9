//! Accesses that need no atomics, or no check.

use std::hint::assert_unchecked;

use usm_ir::Atomic;

use crate::types::{AtomicNumber, Cell, Data, Grid, Int};

/// A cell, and whether this thread has it to itself. If so, its accesses are plain ones.
pub struct Reached<'a, T> {
    cell: &'a Cell<T>,
    is_private: bool,
}

impl<T> Cell<T> {
    /// The same cell, for code that may know that it is local memory.
    ///
    /// # Safety
    ///
    /// If `is_private`, no other thread uses it.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn __reached(&self, is_private: bool) -> Reached<'_, T> {
        Reached { cell: self, is_private }
    }
}

macro_rules! accesses {
    ([$($generics:tt)*] $held:ty) => {
        impl<$($generics)*> Reached<'_, $held> {
            /// As [`Cell::get`].
            #[inline(always)]
            pub fn get(self) -> $held {
                // SAFETY: no other thread uses a private cell, and it lends no reference to its contents.
                if self.is_private { unsafe { *self.cell.0.get() } } else { self.cell.peek() }
            }

            /// As [`Cell::set`].
            #[inline(always)]
            pub fn set(self, value: $held) {
                // SAFETY: as in `get`.
                if self.is_private { unsafe { *self.cell.0.get() = value } } else { self.cell.poke(value) }
            }
        }
    };
}

accesses!([T: Data] T);
accesses!([] bool);

macro_rules! atomics {
    ($bound:path: $($name:ident = |$old:ident, $value:ident| $new:expr;)*) => {
        impl<T: AtomicNumber + $bound> Reached<'_, T> {$(
            /// As the method of [`Cell`].
            #[inline(always)]
            pub fn $name(self, $value: T) -> T {
                if !self.is_private {
                    return self.cell.$name($value);
                }
                let $old = Self { ..self }.get();
                self.set($new);
                $old
            }
        )*}
    };
}

atomics! { Data:
    fetch_add = |old, value| old.__after(Atomic::Add, value);
    fetch_sub = |old, value| old.__after(Atomic::Add, value.__negate());
    fetch_min = |old, value| old.__after(Atomic::Min, value);
    fetch_max = |old, value| old.__after(Atomic::Max, value);
    swap = |old, value| value;
}

atomics! { Int:
    fetch_and = |old, value| old & value;
    fetch_or = |old, value| old | value;
    fetch_xor = |old, value| old ^ value;
}

/// What can be indexed with the promise that the index is in bounds.
pub trait Bounded {
    /// Tells the optimiser so.
    ///
    /// # Safety
    ///
    /// The index is in bounds.
    unsafe fn assume<I>(&self, index: &I);
}

/// An index, which the optimiser may take to be in bounds.
///
/// # Safety
///
/// It is.
#[inline(always)]
pub unsafe fn within<I>(array: &(impl Bounded + ?Sized), index: I) -> I {
    // SAFETY: the caller's promise.
    unsafe { array.assume(&index) };
    index
}

/// Assumes that each number of an index is below its length, unless it is of some other type.
#[inline(always)]
unsafe fn below<I, J, const D: usize>(index: &I, lengths: [usize; D]) {
    if typeid::of::<I>() == typeid::of::<J>() {
        let mut axis = 0;
        while axis < D {
            // SAFETY: `J` is so many numbers, and the caller's promise.
            unsafe {
                assert_unchecked(
                    *std::ptr::from_ref(index).cast::<usize>().add(axis) < lengths[axis],
                )
            };
            axis += 1;
        }
    }
}

macro_rules! bounded {
    ($([$($generics:tt)*] $ty:ty => |$array:pat_param, $index:ident| $assume:expr;)*) => {$(
        impl<$($generics)*> Bounded for $ty {
            #[inline(always)]
            unsafe fn assume<I>(&self, $index: &I) {
                let $array = self;
                // SAFETY: the caller's promise.
                unsafe { $assume }
            }
        }
    )*};
}

bounded! {
    [B: Bounded + ?Sized] &B => |array, index| B::assume(array, index);
    [B: Bounded + ?Sized] &mut B => |array, index| B::assume(array, index);
    [T] [T] => |slice, index| below::<I, usize, 1>(index, [slice.len()]);
    [T, const N: usize] [T; N] => |_, index| below::<I, usize, 1>(index, [N]);
    [T: Data] Cell<T> => |_, index| below::<I, usize, 1>(index, [T::__LENGTH]);
    [T, const D: usize] Grid<'_, T, D> => |grid, index| below::<I, [usize; D], D>(index, grid.shape);
}
