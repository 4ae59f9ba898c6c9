//! Learns types from code that never runs.

use std::marker::PhantomData;
use std::{iter, ops, slice};

use super::syntax::{self, Callee, Node};
use super::{Function, Known, Name, Reflect, Twin, Ty};
use crate::language::{
    AtomicNumber, AtomicRef, Cell, Combine, Grid, Item, Max, Min, NdItem, Ptr, Reducible, Scope,
    SubGroup, Sum, f16,
};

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

fn dead() -> ! {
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

    /// What a method call runs, where this has watched what the method's sibling returns.
    pub fn method(self) -> Callee
    where
        T: Resolve,
    {
        T::callee(None)
    }
}

impl<F, X> Probe<(F, X)> {
    /// Watches a function, and the sibling that leads to its twin.
    pub fn see_function(self, function: F, _sibling: fn(F) -> X) -> F {
        function
    }

    /// What the call runs.
    pub fn function(self) -> Callee
    where
        X: Resolve<F>,
    {
        X::callee(Some(std::any::type_name::<F>()))
    }
}

/// The user's implementation of an operator on the watched operands, unless it is built in.
pub fn operator<const TRAIT: u64, L: Operator<TRAIT, R>, R>(
    _: Probe<L>,
    _: Probe<R>,
) -> Option<Twin> {
    L::TWIN
}

/// One of Rust's own numbers, or `bool`. A type parameter is not, whatever it stands for.
pub trait Concrete {}

impl<T: Concrete> Probe<T> {
    /// Whether `+=` on this type is built in, and not a call. It hides [`Generic`]'s method.
    pub fn is_concrete(self) -> bool {
        true
    }
}

/// The other answer of [`Probe::is_concrete`].
pub trait Generic: Sized {
    /// Is found only if the inherent method does not apply.
    #[expect(clippy::wrong_self_convention, reason = "it has to match the inherent method")]
    fn is_concrete(self) -> bool {
        false
    }
}

impl<T> Generic for Probe<T> {}

/// `DerefTest::<T>::DEREFS` says whether `T` is known to implement `Deref`, with [`NoDeref`] in scope.
pub struct DerefTest<T>(PhantomData<T>);

impl<T: ops::Deref> DerefTest<T> {
    /// Hides the trait's constant where it applies.
    pub const DEREFS: bool = true;
}

/// The other answer of [`DerefTest`].
pub trait NoDeref {
    /// Is found only if the inherent constant does not apply.
    const DEREFS: bool = false;
}

impl<T> NoDeref for DerefTest<T> {}

/// What the sibling of a function or a method returns. `Called` is the function, in a call by path.
#[diagnostic::on_unimplemented(
    message = "this method is not available in kernels",
    label = "neither built in nor marked",
    note = "if it is your own, mark its `impl` block with `#[function]`; if not, write a `#[function]` from the built-in methods"
)]
pub trait Resolve<Called = ()> {
    /// What the call runs.
    fn callee(path: Option<&'static str>) -> Callee;
}

/// The sibling of a user's function returns a closure that builds the tree.
#[diagnostic::do_not_recommend]
impl<F: Fn() -> Function + Copy, Called> Resolve<Called> for F {
    fn callee(path: Option<&'static str>) -> Callee {
        Callee::Function(
            || {
                // SAFETY: only closures and function items are `Fn` without a size. The sibling
                // itself cannot be run to get it, as that takes a receiver and arguments.
                let build: F = unsafe { stateless() };
                build()
            },
            path,
        )
    }
}

/// What stands in for the sibling of a method of `T` that has none.
pub struct Intrinsic<T: ?Sized, const NAME: u64>(PhantomData<T>);

impl<T: ?Sized, const NAME: u64> Intrinsic<T, NAME> {
    /// Stands for the value.
    pub fn value() -> Self {
        dead()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Builtin + ?Sized, const NAME: u64, Called> Resolve<Called> for Intrinsic<T, NAME>
where
    Name<NAME>: Known,
{
    fn callee(_: Option<&'static str>) -> Callee {
        Callee::Intrinsic
    }
}

/// An operator that kernels can use, named by the hash of its trait. A unary one takes `()`.
///
/// # Safety
///
/// The twin is that of the operator's implementation.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use this operator on `{Self}`",
    note = "write the operator's `impl` by hand, and mark it with `#[function]`; give a type parameter the bound `Number`, `Int` or `Float`; change a `Cell` with `set` or `fetch_add`"
)]
pub unsafe trait Operator<const TRAIT: u64, Right> {
    /// The user's implementation, unless it is built in.
    const TWIN: Option<Twin>;
}

// SAFETY: no other crate can implement an operator between two of these types.
#[diagnostic::do_not_recommend]
unsafe impl<const TRAIT: u64, L: Primitive, R: Primitive> Operator<TRAIT, R> for L {
    const TWIN: Option<Twin> = None;
}

/// A type whose operators are built in.
pub trait Primitive {}

/// A type whose methods are built in.
pub trait Builtin {}

/// A type that has methods and is not a reference, so that a search for one stops there.
pub trait Receiver {}

macro_rules! implement {
    ($($marker:ident),*: $types:tt) => { $(implement!(@ $marker $types);)* };
    (@ $marker:ident { $([$($generics:tt)*] $ty:ty;)* }) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $marker for $ty {}
    )*};
}

implement!(Concrete, Primitive, Builtin, Receiver: {
    [] bool; [] i8; [] i16; [] i32; [] i64; [] isize; [] u8; [] u16; [] u32; [] u64; [] usize;
    [] f32; [] f64;
});

implement!(Primitive, Builtin, Receiver: { [] f16; [T] Ptr<T>; });

implement!(Primitive: {
    [] (); [] Combine; [] Scope;
    [T: Primitive] &T; [T: Primitive] &mut T; [T: Primitive] Option<T>;
    [T: Primitive, E: Primitive] Result<T, E>; [T: Primitive, const N: usize] [T; N];
});

implement!(Builtin, Receiver: {
    [T] [T]; [T, const N: usize] [T; N]; [T] Option<T>; [T, E] Result<T, E>;
    [T] Cell<T>; [T: AtomicNumber] AtomicRef<'_, T>; [T, const D: usize] Grid<'_, T, D>;
    [const D: usize] Item<D>; [const D: usize] NdItem<D>; [] SubGroup;
    [T: Reducible] Sum<'_, T>; [T: Reducible] Min<'_, T>; [T: Reducible] Max<'_, T>;
    [T] ops::Range<T>; [T] ops::RangeInclusive<T>; [T] ops::RangeFrom<T>;
    [T] slice::Iter<'_, T>; [T] slice::IterMut<'_, T>; [T, const N: usize] std::array::IntoIter<T, N>;
    [I] iter::Rev<I>; [I] iter::StepBy<I>; [I] iter::Enumerate<I>; [A, B] iter::Zip<A, B>;
    [I] iter::Take<I>; [I] iter::Skip<I>; [I] iter::Copied<I>; [I] iter::Cloned<I>;
});
