//! Learns types from code that never runs.

use std::marker::PhantomData;

/// Takes on the type of an expression in the dead copy of a function.
///
/// It is invariant, so that rustc takes two that meet for the same at once, and not for subtypes.
pub struct Probe<T: ?Sized>(PhantomData<fn(*const T) -> *const T>);

impl<T: ?Sized> Clone for Probe<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Probe<T> {}

/// A probe whose type is yet to be inferred.
pub fn infer<T: ?Sized>() -> Probe<T> {
    Probe(PhantomData)
}

pub(crate) fn dead() -> ! {
    unreachable!("the dead copy of a kernel ran")
}

/// The one value of a function's type.
///
/// # Safety
///
/// `F` is a closure or a function item, which captures nothing but probes.
#[inline(always)]
pub(crate) unsafe fn stateless<F>() -> F {
    const {
        assert!(size_of::<F>() == 0, "only variables with lower-case names can be captured");
        // SAFETY: the caller's promise.
        unsafe { std::mem::zeroed() }
    }
}

/// Watches a value.
pub fn see<T>(_: Probe<T>, value: T) -> T {
    value
}

/// Watches a place. Unlike a value's, its type is not bent by the type that rustc hopes for.
pub fn see_place<'a, T: ?Sized>(_: Probe<T>, _: &T) -> &'a mut T {
    dead()
}

/// Watches a function. Through `&mut`, the probe has its very generic arguments and not subtypes of them,
/// so rustc still infers a closure's parameters from their bounds.
pub fn see_function<F>(_: Probe<F>, _: &mut F) {}

/// Stands for a value.
pub fn value<T>(_: Probe<T>) -> T {
    dead()
}

/// Stands for a value to call a sibling on.
pub fn boxed<T: ?Sized>() -> Box<T> {
    dead()
}

/// Stands for `.await`.
pub fn awaited<F: Future>(_: F) -> F::Output {
    dead()
}

/// Holds the dead copy of a function that returns an `R`.
pub fn body<R>(_: Probe<R>, _: impl FnOnce() -> R) {}

/// Leads to what awaiting gives.
pub fn output<F: Future>(_: Probe<F>) -> Probe<F::Output> {
    infer()
}

/// Leads to the element of an array.
pub fn element<T, const N: usize>(_: Probe<[T; N]>) -> Probe<T> {
    infer()
}

/// The types that literals take when they are cast to this one. `1 as u64` makes `1` a `u64`.
pub trait CastTarget {
    type Integer;
    type Float;
}

macro_rules! cast_targets {
    ([$($integer:ty),*], [$($float:ty),*]) => {
        $(impl CastTarget for $integer { type Integer = Self; type Float = f64; })*
        $(impl CastTarget for $float { type Integer = i32; type Float = Self; })*
    };
}

cast_targets!([i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize], [f32, f64]);

impl CastTarget for char {
    type Integer = u8;
    type Float = f64;
}

/// Types an integer literal as a cast to `T` does, though in the dead copy a probe is around it.
pub fn integer_literal<T: CastTarget>(literal: T::Integer) -> T::Integer {
    literal
}

/// Likewise for a float.
pub fn float_literal<T: CastTarget>(literal: T::Float) -> T::Float {
    literal
}
