//! Proves that a method call runs the method that its link leads to.
//!
//! For `x.name()`, rustc tries a list of *positions*, which are types for `self`: that of `x`, a `&`
//! and a `&mut` to it, then the same three for `*x`, and so on. It takes the first position at which
//! any method `name` fits. There an inherent method beats a trait's, and two traits are an error.
//!
//! Say that `x` is a `&mut P`, and that the link is to the inherent `fn name(&self)` of `P`:
//!
//! ```text
//! &mut P    &&mut P    &mut &mut P    P    &P    &mut P
//! └─────────── a rival would win ─────┘    └ the link
//! ```
//!
//! So it is enough that no *rival*, another method of that name, fits an earlier position. The twin
//! shows that by making the call once for each of them, with a trait in scope whose `name` fits
//! every type. If there is a rival, the call is ambiguous or returns the wrong type, and the kernel
//! does not compile. A link to a trait's method has more to show: see [`super::link`].

use std::marker::PhantomData;
use std::{iter, ops, slice};

use super::Probe;
use super::probe::dead;
use crate::types::{
    AtomicNumber, AtomicRef, Cell, Grid, Item, Max, Min, NdItem, Ptr, Reducible, SubGroup, Sum, f16,
};

/// A type that has methods and is not a reference.
pub trait Receiver {}

implement!(Receiver: {
    [] bool; [] i8; [] i16; [] i32; [] i64; [] isize; [] u8; [] u16; [] u32; [] u64; [] usize;
    [] f16; [] f32; [] f64; [T] Ptr<T>;
    [T] [T]; [T, const N: usize] [T; N]; [T] Option<T>; [T, E] Result<T, E>;
    [T] Cell<T>; [T: AtomicNumber] AtomicRef<'_, T>; [T, const D: usize] Grid<'_, T, D>;
    [const D: usize] Item<D>; [const D: usize] NdItem<D>; [] SubGroup;
    [T: Reducible] Sum<'_, T>; [T: Reducible] Min<'_, T>; [T: Reducible] Max<'_, T>;
    [T] ops::Range<T>; [T] ops::RangeInclusive<T>; [T] ops::RangeFrom<T>;
    [T] slice::Iter<'_, T>; [T] slice::IterMut<'_, T>; [T, const N: usize] std::array::IntoIter<T, N>;
    [I] iter::Rev<I>; [I] iter::StepBy<I>; [I] iter::Enumerate<I>; [A, B] iter::Zip<A, B>;
    [I] iter::Take<I>; [I] iter::Skip<I>; [I] iter::Copied<I>; [I] iter::Cloned<I>;
});

/// No references, as a number of them.
pub struct Zero;

/// One reference more than `N`.
pub struct More<N>(PhantomData<N>);

/// A receiver behind `Depth` references.
#[diagnostic::on_unimplemented(
    message = "kernels cannot call methods on `{Self}`",
    note = "use numbers, arrays, slices, `Option`, `Result`, or a struct with `#[derive(Data)]`"
)]
pub trait Peel<Depth> {
    /// The receiver.
    type Base: ?Sized;
}

#[diagnostic::do_not_recommend]
impl<B: Receiver + ?Sized> Peel<Zero> for B {
    type Base = B;
}

#[diagnostic::do_not_recommend]
impl<T: Peel<N> + ?Sized, N> Peel<More<N>> for &T {
    type Base = T::Base;
}

#[diagnostic::do_not_recommend]
impl<T: Peel<N> + ?Sized, N> Peel<More<N>> for &mut T {
    type Base = T::Base;
}

/// Leads to what is behind all the references.
pub fn base<R: Peel<Depth> + ?Sized, Depth>(_: Probe<R>) -> Probe<R::Base> {
    dead()
}

/// `(A, (B, ()))`.
macro_rules! list {
    () => { () };
    ($first:ty $(, $rest:ty)*) => { ($first, list!($($rest),*)) };
}

/// The three positions of a reference, and then those in `Rest`.
type Step<'a, R, Rest> = (R, (&'a R, (&'a mut R, Rest)));

/// How a method of `B` takes `self`. Each type lists the positions where a rival would win.
pub trait Takes<'a, B: ?Sized> {
    /// For a call on a `B`.
    type Direct;
    /// For a call on a `&B`.
    type Shared;
    /// For a call on a `&mut B`.
    type Unique;
}

/// `self`.
pub struct ByValue;
/// `&self`.
pub struct ByShared;
/// `&mut self`.
pub struct ByUnique;
/// `&self` of a slice, which may be called on an array.
pub struct BySlice;
/// `&mut self` of a slice.
pub struct BySliceMut;
/// `self`, in a trait of `usm` that the user may not have imported. Then a later position can win.
pub struct ByValueAlone;
/// The type that it is called on, even if that is a reference.
pub struct AsGiven;

/// `none` marks a reference that is the very position of the method. Any other leads on to `$direct`.
macro_rules! takes {
    ($([$($generics:tt)*] $way:ty, $base:ty: [$($direct:ty),*], $shared:tt, $unique:tt;)*) => {$(
        impl<'a, $($generics)*> Takes<'a, $base> for $way {
            type Direct = list!($($direct),*);
            type Shared = takes!(@ $shared Step<'a, &'a $base, list!($($direct),*)>);
            type Unique = takes!(@ $unique Step<'a, &'a mut $base, list!($($direct),*)>);
        }
    )*};
    (@ none $list:ty) => { () };
    (@ all $list:ty) => { $list };
}

takes! {
    [B: 'a] ByValue, B: [], all, all;
    [B: 'a] ByShared, B: [B], none, all;
    [B: 'a] ByUnique, B: [B, &'a B], all, none;
    [B: 'a] ByValueAlone, B: [&'a B, &'a mut B], all, all;
    [B: ?Sized] AsGiven, B: [], none, none;
    [T: 'a] BySlice, [T]: [], none, all;
    [T: 'a] BySliceMut, [T]: [&'a [T]], all, none;
    [T: 'a, const N: usize] BySlice, [T; N]: [[T; N], &'a [T; N], &'a mut [T; N]], all, all;
    [T: 'a, const N: usize] BySliceMut, [T; N]: [[T; N], &'a [T; N], &'a mut [T; N], &'a [T]], all, all;
}

/// The positions where a rival would win, in a call on this type of a method that takes `Way`.
pub trait Positions<'a, Way, Depth> {
    /// As nested pairs.
    type List;
}

impl<'a, B: ?Sized, Way: Takes<'a, B>> Positions<'a, Way, Zero> for B {
    type List = Way::Direct;
}

impl<'a, B: ?Sized, Way: Takes<'a, B>> Positions<'a, Way, More<Zero>> for &B {
    type List = Way::Shared;
}

impl<'a, B: ?Sized, Way: Takes<'a, B>> Positions<'a, Way, More<Zero>> for &mut B {
    type List = Way::Unique;
}

impl<'a, T: Positions<'a, Way, More<N>> + 'a, Way, N> Positions<'a, Way, More<More<N>>> for &T {
    type List = Step<'a, &'a T, T::List>;
}

impl<'a, T: Positions<'a, Way, More<N>> + 'a, Way, N> Positions<'a, Way, More<More<N>>> for &mut T {
    type List = Step<'a, &'a mut T, T::List>;
}

/// Fills the places of a list that has fewer positions than the twin tries.
pub struct Nothing;

/// A list that fits the ten calls which the macro writes.
#[diagnostic::on_unimplemented(
    message = "kernels cannot call a method through so many references",
    note = "write `(**x).method()`"
)]
pub trait Padded {
    /// A tuple of ten.
    type Ten;
}

macro_rules! padded {
    ([$($own:ident)*] [$($padding:ident)*]) => {
        impl<$($own),*> Padded for list!($($own),*) {
            type Ten = ($($own,)* $(padded!(@ $padding),)*);
        }
        padded!(@ [$($own)*] [$($padding)*]);
    };
    (@ $padding:ident) => { Nothing };
    (@ $own:tt []) => {};
    (@ [$($own:ident)*] [$next:ident $($rest:ident)*]) => { padded!([$($own)* $next] [$($rest)*]); };
}

padded!([] [A B C D E F G H I J]);

/// What the method that fits every type returns.
///
/// # Safety
///
/// The user's code cannot name this type, so no rival returns it.
#[diagnostic::on_unimplemented(
    message = "here Rust calls another method of this name than the one that kernels can run",
    note = "rename one of the two, or call it by its path, as in `Type::method(x)`"
)]
pub unsafe trait Unrivalled {}

/// Compiles only if its argument is from the method that fits every type.
pub fn unrivalled(_: impl Unrivalled) {}
