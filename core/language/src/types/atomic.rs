//! Atomic operations on cells.

use std::sync::atomic::{
    AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize, Ordering,
};

use super::{Cell, Int, Number};
use crate::host::races::{self, Use};
use usm_ir::{Atomic, Combine, Scope};

/// A number that has atomics: a 32- or 64-bit integer or float.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomics",
    note = "use a 32- or 64-bit integer or float"
)]
pub trait AtomicNumber: Number {
    /// Applies `op`, which is not `CompareSwap`, and returns the old value.
    #[doc(hidden)]
    fn __apply(cell: &Cell<Self>, op: Atomic, value: Self, order: Ordering) -> Self;

    #[doc(hidden)]
    fn __compare_exchange(
        cell: &Cell<Self>,
        current: Self,
        new: Self,
        order: Ordering,
    ) -> Result<Self, Self>;

    /// What `__apply` leaves in a cell that held this. `op` is `Add`, `Min`, `Max` or `Swap`.
    #[doc(hidden)]
    #[inline(always)]
    fn __after(self, op: Atomic, value: Self) -> Self {
        match op {
            Atomic::Add => self.__join(Combine::Add, value),
            Atomic::Min => self.__join(Combine::Min, value),
            Atomic::Max => self.__join(Combine::Max, value),
            _ => value,
        }
    }

    #[doc(hidden)]
    fn __negate(self) -> Self;
}

/// The part of an ordering that applies to a load.
fn for_load(order: Ordering) -> Ordering {
    match order {
        Ordering::Release => Ordering::Relaxed,
        Ordering::AcqRel => Ordering::Acquire,
        other => other,
    }
}

macro_rules! integers {
    ($($ty:ty: $atomic:ty),*) => {$(
        impl AtomicNumber for $ty {
            #[inline(always)]
            fn __apply(cell: &Cell<Self>, op: Atomic, value: Self, order: Ordering) -> Self {
                // SAFETY: all accesses to a cell's scalar are atomics of its size.
                let atomic = unsafe { <$atomic>::from_ptr(cell.0.get()) };
                match op {
                    Atomic::Add => atomic.fetch_add(value, order),
                    Atomic::And => atomic.fetch_and(value, order),
                    Atomic::Or => atomic.fetch_or(value, order),
                    Atomic::Xor => atomic.fetch_xor(value, order),
                    Atomic::Min => atomic.fetch_min(value, order),
                    Atomic::Max => atomic.fetch_max(value, order),
                    Atomic::Swap | Atomic::CompareSwap => atomic.swap(value, order),
                }
            }

            #[inline(always)]
            fn __compare_exchange(cell: &Cell<Self>, current: Self, new: Self, order: Ordering) -> Result<Self, Self> {
                // SAFETY: as above.
                unsafe { <$atomic>::from_ptr(cell.0.get()) }.compare_exchange(current, new, order, for_load(order))
            }

            #[inline(always)]
            fn __negate(self) -> Self {
                self.wrapping_neg()
            }
        }
    )*};
}

integers!(u32: AtomicU32, i32: AtomicI32, u64: AtomicU64, i64: AtomicI64, usize: AtomicUsize, isize: AtomicIsize);

macro_rules! floats {
    ($($ty:ty: $atomic:ty),*) => {$(
        impl AtomicNumber for $ty {
            #[inline(always)]
            fn __apply(cell: &Cell<Self>, op: Atomic, value: Self, order: Ordering) -> Self {
                let mut old = cell.peek();
                while let Err(seen) = Self::__compare_exchange(cell, old, old.__after(op, value), order) {
                    old = seen;
                }
                old
            }

            #[inline(always)]
            fn __compare_exchange(cell: &Cell<Self>, current: Self, new: Self, order: Ordering) -> Result<Self, Self> {
                // SAFETY: all accesses to a cell's scalar are atomics of its size.
                let atomic = unsafe { <$atomic>::from_ptr(cell.0.get().cast()) };
                let result = atomic.compare_exchange(current.to_bits(), new.to_bits(), order, for_load(order));
                result.map(Self::from_bits).map_err(Self::from_bits)
            }

            #[inline(always)]
            fn __negate(self) -> Self {
                -self
            }
        }
    )*};
}

floats!(f32: AtomicU32, f64: AtomicU64);

/// A cell, with the ordering and scope of the operations on it: see [`Cell::atomic`].
#[derive(Clone, Copy, Debug)]
pub struct AtomicRef<'a, T: AtomicNumber> {
    cell: &'a Cell<T>,
    order: Ordering,
    /// The host has no narrower scope than the whole machine, so only the race detector heeds it.
    scope: Scope,
}

impl<T: AtomicNumber> Cell<T> {
    /// The same operations with another ordering than `Relaxed`, as SYCL's `atomic_ref` gives them.
    /// A load takes the acquiring part of the ordering, and a store the releasing part.
    #[inline(always)]
    pub fn atomic(&self, order: Ordering, scope: Scope) -> AtomicRef<'_, T> {
        AtomicRef { cell: self, order, scope }
    }
}

impl<T: AtomicNumber> AtomicRef<'_, T> {
    /// Reads the value.
    #[inline(always)]
    #[track_caller]
    pub fn load(self) -> T {
        self.note(Use::Load);
        self.fence(Ordering::SeqCst);
        let value = self.cell.peek();
        self.fence(Ordering::Acquire);
        value
    }

    /// Writes the value.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, value: T) {
        self.note(Use::Store);
        T::__apply(self.cell, Atomic::Swap, value, self.order);
    }

    #[inline(always)]
    #[track_caller]
    fn note(self, how: Use) {
        races::note_atomic(self.cell, how, self.order, self.scope);
    }

    /// A fence of this strength, if the ordering includes it.
    #[inline(always)]
    fn fence(self, strength: Ordering) {
        if [Ordering::SeqCst, strength].contains(&for_load(self.order)) {
            std::sync::atomic::fence(strength);
        }
    }
}

/// Defines each operation for `AtomicRef`, and for `Cell` as relaxed.
macro_rules! operations {
    ($bound:path: $($(#[$doc:meta])* fn $name:ident($($arg:ident),*) -> $result:ty = |$cell:ident, $order:ident| $body:expr;)*) => {
        impl<T: AtomicNumber + $bound> AtomicRef<'_, T> {$(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name(self, $($arg: T),*) -> $result {
                self.note(Use::Update);
                let Self { cell: $cell, order: $order, .. } = self;
                $body
            }
        )*}

        impl<T: AtomicNumber + $bound> Cell<T> {$(
            $(#[$doc])*
            /// It is relaxed, and atomic across the device.
            #[inline(always)]
            #[track_caller]
            pub fn $name(&self, $($arg: T),*) -> $result {
                self.atomic(Ordering::Relaxed, Scope::Device).$name($($arg),*)
            }
        )*}
    };
}

operations! { Number:
    /// Adds, and returns the old value. Integers wrap.
    fn fetch_add(value) -> T = |cell, order| T::__apply(cell, Atomic::Add, value, order);
    /// Subtracts, and returns the old value. Integers wrap.
    fn fetch_sub(value) -> T = |cell, order| T::__apply(cell, Atomic::Add, value.__negate(), order);
    /// Keeps the lesser, and returns the old value.
    fn fetch_min(value) -> T = |cell, order| T::__apply(cell, Atomic::Min, value, order);
    /// Keeps the greater, and returns the old value.
    fn fetch_max(value) -> T = |cell, order| T::__apply(cell, Atomic::Max, value, order);
    /// Writes, and returns the old value.
    fn swap(value) -> T = |cell, order| T::__apply(cell, Atomic::Swap, value, order);
    /// Writes `new` if the bits are those of `current`. Returns the old value, as `Ok` if so.
    fn compare_exchange(current, new) -> Result<T, T> = |cell, order| T::__compare_exchange(cell, current, new, order);
}

operations! { Int:
    /// Applies `&`, and returns the old value.
    fn fetch_and(value) -> T = |cell, order| T::__apply(cell, Atomic::And, value, order);
    /// Applies `|`, and returns the old value.
    fn fetch_or(value) -> T = |cell, order| T::__apply(cell, Atomic::Or, value, order);
    /// Applies `^`, and returns the old value.
    fn fetch_xor(value) -> T = |cell, order| T::__apply(cell, Atomic::Xor, value, order);
    /// Applies `&` and then `!`, and returns the old value.
    fn fetch_nand(value) -> T = |cell, order| {
        let mut old = cell.peek();
        while let Err(seen) = T::__compare_exchange(cell, old, !(old & value), order) {
            old = seen;
        }
        old
    };
}
