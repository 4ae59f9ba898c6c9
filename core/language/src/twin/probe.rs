//! Learns types from code that never runs.

use std::marker::PhantomData;

use super::syntax::{self, Node};
use super::{Reflect, Ty};

/// Takes on the type of an expression in the dead copy of a function.
pub struct Probe<T: ?Sized>(PhantomData<fn() -> *const T>);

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

pub(super) fn dead() -> ! {
    unreachable!("the dead copy of a kernel ran")
}

/// The one value of a function's type.
///
/// # Safety
///
/// `F` is a closure or a function item. One that is `Copy` and has no size has no state.
#[inline(always)]
pub(crate) unsafe fn stateless<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "only variables with lower-case names can be captured") };
    // SAFETY: the caller's promise.
    unsafe { std::mem::zeroed() }
}

/// Stands for `.await`.
pub fn awaited<F: Future>(_: F) -> F::Output {
    dead()
}

impl<T: ?Sized> Probe<T> {
    /// Watches a place.
    pub fn see_place<'a>(self, _: &T) -> &'a mut T {
        dead()
    }

    /// Stands for the place.
    pub fn place<'a>(self) -> &'a mut T {
        dead()
    }
}

impl<T> Probe<T> {
    /// Watches a value.
    pub fn see(self, value: T) -> T {
        value
    }

    /// Stands for the value.
    pub fn value(self) -> T {
        dead()
    }

    /// The type.
    pub fn ty(self) -> &'static Ty
    where
        T: Reflect,
    {
        syntax::ty::<T>()
    }

    /// A constant of the type.
    pub fn constant(self, name: &'static str, value: T) -> Node
    where
        T: Reflect,
    {
        syntax::constant(name, &value)
    }
}

impl<T: Reflect> Probe<T> {
    /// The type, if kernels can keep one of it. It hides [`Opaque`]'s method.
    pub fn ty_if_known(self) -> Option<&'static Ty> {
        Some(self.ty())
    }
}

/// The other answer of [`Probe::ty_if_known`].
pub trait Opaque: Sized {
    /// Is found only if the inherent method does not apply.
    fn ty_if_known(self) -> Option<&'static Ty> {
        None
    }
}

impl<T> Opaque for Probe<T> {}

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

cast_targets!([i8, i16, i32, i64, isize, u8, u16, u32, u64, usize], [f32, f64]);

/// Types an integer literal as a cast to `T` does, though in the dead copy it is a variable.
pub fn integer_literal<T: CastTarget>(literal: T::Integer) -> T::Integer {
    literal
}

/// Likewise for a float.
pub fn float_literal<T: CastTarget>(literal: T::Float) -> T::Float {
    literal
}

/// What `?` takes apart.
#[diagnostic::on_unimplemented(message = "in kernels, `?` takes an `Option` or a `Result`")]
pub trait Fallible {
    type Error;
}

impl<T> Fallible for Option<T> {
    type Error = ();
}

impl<T, E> Fallible for Result<T, E> {
    type Error = E;
}

/// Whether `?` on the first, in a function that returns the second, calls a `From` that does anything.
pub fn converts<A: Fallible, B: Fallible>(_: Probe<A>, _: Probe<B>) -> bool {
    typeid::of::<A::Error>() != typeid::of::<B::Error>()
}
