//! Accesses that need no atomics, or no check.

use std::hint::assert_unchecked;

use usm_ir::Atomic;

use crate::types::{AtomicNumber, Cell, Data, Int};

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

            /// As [`Cell::replace`].
            #[inline(always)]
            pub fn replace(self, value: $held) -> $held {
                let old = Self { ..self }.get();
                self.set(value);
                old
            }

            /// As [`Cell::update`].
            #[inline(always)]
            pub fn update(self, change: impl FnOnce($held) -> $held) {
                let old = Self { ..self }.get();
                self.set(change(old));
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

/// Loads an element. One that has several parts and fits a word, such as a pixel, is loaded as that word.
/// Its parts are then masked out in each lane of a vector, which is far cheaper than sorting them into lanes.
#[inline(always)]
pub fn whole<T: Data>(element: &T) -> T {
    #[inline(always)]
    unsafe fn as_word<T, W>(element: &T) -> T {
        // SAFETY: the caller's promise that they are as large. `Data` has no padding.
        unsafe {
            std::mem::transmute_copy(&std::ptr::from_ref(element).cast::<W>().read_unaligned())
        }
    }
    // SAFETY: each word has the size of the element.
    unsafe {
        match (size_of::<T>(), align_of::<T>()) {
            (2, 1) => as_word::<T, u16>(element),
            (4, 1 | 2) => as_word::<T, u32>(element),
            (8, 1 | 2) => as_word::<T, u64>(element),
            _ => *element,
        }
    }
}

/// What can be indexed.
pub trait Bounded {
    /// What a number has to be below, to be in bounds.
    fn bound(&self) -> usize;
}

/// Returns `index`, and lets the optimiser take it to be in bounds of `array`.
///
/// # Safety
///
/// The index is in bounds.
#[inline(always)]
pub unsafe fn within<I>(array: &(impl Bounded + ?Sized), index: I) -> I {
    if typeid::of::<I>() == typeid::of::<usize>() {
        // SAFETY: that is its type, and the caller's promise.
        unsafe { assert_unchecked(*std::ptr::from_ref(&index).cast::<usize>() < array.bound()) };
    }
    index
}

impl<B: Bounded + ?Sized> Bounded for &B {
    #[inline(always)]
    fn bound(&self) -> usize {
        B::bound(self)
    }
}

impl<B: Bounded + ?Sized> Bounded for &mut B {
    #[inline(always)]
    fn bound(&self) -> usize {
        B::bound(self)
    }
}

impl<T> Bounded for [T] {
    #[inline(always)]
    fn bound(&self) -> usize {
        self.len()
    }
}

impl<T, const N: usize> Bounded for [T; N] {
    #[inline(always)]
    fn bound(&self) -> usize {
        N
    }
}

impl<T: Data> Bounded for Cell<T> {
    #[inline(always)]
    fn bound(&self) -> usize {
        T::__LENGTH
    }
}
