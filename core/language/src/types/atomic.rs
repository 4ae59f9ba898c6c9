//! Atomic operations on cells.

use std::sync::atomic::{
    AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize, Ordering,
};

use super::{Cell, Int, Number};
use crate::host::races::{self, Use};
use usm_ir::{Atomic, Combine, Scope};

/// A number on which a [`Cell`] has atomic operations: a 32- or 64-bit integer or float.
///
/// Use it as the bound of a generic kernel that calls methods such as [`Cell::fetch_add`]. The
/// bitwise operations need `T: Int + AtomicNumber`. A kernel with 64-bit atomics runs only on a
/// device with `Capability::Atomics64`.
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

/// A reference to a [`Cell`], whose atomic operations have a chosen memory ordering and scope.
///
/// [`Cell::atomic`] creates it, and has an example.
#[derive(Clone, Copy, Debug)]
pub struct AtomicRef<'a, T: AtomicNumber> {
    cell: &'a Cell<T>,
    order: Ordering,
    /// The host has no narrower scope than the whole machine, so only the race detector heeds it.
    scope: Scope,
}

impl<T: AtomicNumber> Cell<T> {
    /// Gives access to the cell's atomic operations with a chosen ordering and scope, as SYCL's
    /// `atomic_ref` does.
    ///
    /// The cell's own methods are `Relaxed`, which is enough for a counter. Use a stronger ordering
    /// when an atomic operation tells other work-items that some other memory is ready. `scope`
    /// says which work-items the ordering holds for.
    ///
    /// Every ordering is allowed for every operation: a load uses only its acquiring part, and a
    /// store only its releasing part. Any ordering but `Relaxed` needs a device with
    /// `Capability::Fences`.
    ///
    /// ```
    /// use std::sync::atomic::Ordering;
    /// use usm::prelude::*;
    ///
    /// /// The last work-item to finish adds up what all have written.
    /// #[kernel]
    /// fn total(item: Item, parts: &[Cell<usize>], done: &[Cell<u32>]) {
    ///     let [i] = item.id();
    ///     parts[i].set(i + 1);
    ///     let earlier = done[0].atomic(Ordering::AcqRel, Scope::Device).fetch_add(1);
    ///     if earlier as usize + 1 == parts.len() {
    ///         parts[0].set(parts.iter().map(|part| part.get()).sum());
    ///     }
    /// }
    ///
    /// let q = Queue::new(&Device::select("host")?)?;
    /// let (mut parts, mut done) = (DeviceArray::zeroed(&q, 4)?, DeviceArray::zeroed(&q, 1)?);
    /// q.launch(4, total(&mut parts, &mut done))?;
    /// assert_eq!(parts.to_vec()?[0], 10);
    /// # Ok::<(), usm::Error>(())
    /// ```
    #[inline(always)]
    pub fn atomic(&self, order: Ordering, scope: Scope) -> AtomicRef<'_, T> {
        AtomicRef { cell: self, order, scope }
    }
}

impl<T: AtomicNumber> AtomicRef<'_, T> {
    /// Reads the value atomically.
    #[inline(always)]
    #[track_caller]
    pub fn load(self) -> T {
        self.note(Use::Load);
        self.fence(Ordering::SeqCst);
        let value = self.cell.peek();
        self.fence(Ordering::Acquire);
        value
    }

    /// Writes the value atomically.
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

        /// These operations are atomic across the whole device, with `Relaxed` ordering. For another
        /// ordering, see [`Cell::atomic`].
        impl<T: AtomicNumber + $bound> Cell<T> {$(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name(&self, $($arg: T),*) -> $result {
                self.atomic(Ordering::Relaxed, Scope::Device).$name($($arg),*)
            }
        )*}
    };
}

operations! { Number:
    /// Adds `value`, and returns the previous value. Integers wrap on overflow.
    fn fetch_add(value) -> T = |cell, order| T::__apply(cell, Atomic::Add, value, order);
    /// Subtracts `value`, and returns the previous value. Integers wrap on overflow.
    fn fetch_sub(value) -> T = |cell, order| T::__apply(cell, Atomic::Add, value.__negate(), order);
    /// Stores the lesser of the current value and `value`, and returns the previous value.
    fn fetch_min(value) -> T = |cell, order| T::__apply(cell, Atomic::Min, value, order);
    /// Stores the greater of the current value and `value`, and returns the previous value.
    fn fetch_max(value) -> T = |cell, order| T::__apply(cell, Atomic::Max, value, order);
    /// Stores `value`, and returns the previous value.
    fn swap(value) -> T = |cell, order| T::__apply(cell, Atomic::Swap, value, order);
    /// Stores `new` if the cell has the same bits as `current`, and returns the previous value.
    ///
    /// # Errors
    ///
    /// If the bits differ, it stores nothing, and returns the value that it found as an `Err`.
    fn compare_exchange(current, new) -> Result<T, T> = |cell, order| T::__compare_exchange(cell, current, new, order);
}

operations! { Int:
    /// Stores the bitwise "and" of the current value and `value`, and returns the previous value.
    fn fetch_and(value) -> T = |cell, order| T::__apply(cell, Atomic::And, value, order);
    /// Stores the bitwise "or" of the current value and `value`, and returns the previous value.
    fn fetch_or(value) -> T = |cell, order| T::__apply(cell, Atomic::Or, value, order);
    /// Stores the bitwise "xor" of the current value and `value`, and returns the previous value.
    fn fetch_xor(value) -> T = |cell, order| T::__apply(cell, Atomic::Xor, value, order);
    /// Stores `!(current & value)`, and returns the previous value.
    fn fetch_nand(value) -> T = |cell, order| {
        let mut old = cell.peek();
        while let Err(seen) = T::__compare_exchange(cell, old, !(old & value), order) {
            old = seen;
        }
        old
    };
}
