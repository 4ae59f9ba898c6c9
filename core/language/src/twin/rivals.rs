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
//! does not compile. A link to a trait's method has more to show: see [`super::site`].

use std::marker::PhantomData;

use super::link::{ByShared, BySlice, BySliceMut, ByUnique, ByValue, ByValueAlone, NoSelf};

/// No references, as a number of them.
pub struct Zero;

/// One reference more than `N`.
pub struct More<N>(PhantomData<N>);

/// `(A, (B, ()))`.
macro_rules! list {
    () => { () };
    ($first:ty $(, $rest:ty)*) => { ($first, list!($($rest),*)) };
}

/// The three positions of a reference, and then those in `Rest`.
type Step<'a, R, Rest> = (R, (&'a R, (&'a mut R, Rest)));

/// How a method of `B` takes `self`. Each type lists the positions where a rival would win.
pub trait Takes<'a, B: ?Sized> {
    /// The type of `self`.
    type Receiver: ?Sized;
    /// Those of the positions `L` that are searched. A call with no link needs none.
    type Searched<L>;
    /// For a call on a `B`.
    type Direct;
    /// For a call on a `&B`.
    type Shared;
    /// For a call on a `&mut B`.
    type Unique;
}

/// `none` marks a reference that is the very position of the method. Any other leads on to `$direct`.
macro_rules! takes {
    ($([$($generics:tt)*] $way:ty, $base:ty => $receiver:ty: [$($direct:ty),*], $shared:tt, $unique:tt, $searched:tt;)*) => {$(
        impl<'a, $($generics)*> Takes<'a, $base> for $way {
            type Receiver = $receiver;
            type Searched<L> = takes!(@ $searched L);
            type Direct = list!($($direct),*);
            type Shared = takes!(@ $shared Step<'a, &'a $base, list!($($direct),*)>);
            type Unique = takes!(@ $unique Step<'a, &'a mut $base, list!($($direct),*)>);
        }
    )*};
    (@ none $list:ty) => { () };
    (@ all $list:ty) => { $list };
}

takes! {
    [B: 'a] ByValue, B => B: [], all, all, all;
    [B: 'a] ByShared, B => &'a B: [B], none, all, all;
    [B: 'a] ByUnique, B => &'a mut B: [B, &'a B], all, none, all;
    [B: 'a] ByValueAlone, B => B: [&'a B, &'a mut B], all, all, all;
    [B: ?Sized] NoSelf, B => (): [], none, none, none;
    [T: 'a] ByValue, [T] => &'a [T]: [], all, all, all;
    [T: 'a] ByShared, [T] => &'a [T]: [], none, all, all;
    [T: 'a] ByUnique, [T] => &'a mut [T]: [&'a [T]], all, none, all;
    [T: 'a] BySlice, [T] => &'a [T]: [], none, all, all;
    [T: 'a] BySliceMut, [T] => &'a mut [T]: [&'a [T]], all, none, all;
    [T: 'a, const N: usize] BySlice, [T; N] => &'a [T]: [[T; N], &'a [T; N], &'a mut [T; N]], all, all, all;
    [T: 'a, const N: usize] BySliceMut, [T; N] => &'a mut [T]:
        [[T; N], &'a [T; N], &'a mut [T; N], &'a [T]], all, all, all;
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

/// A list that fits the ten calls which the macro writes. The places that it leaves are `Nothing`s, which
/// have each method as an inherent one, so that not even a trait of all types can be their rival.
#[diagnostic::on_unimplemented(
    message = "kernels cannot call a method through so many references",
    note = "write `(**x).method()`"
)]
pub trait Padded {
    /// A tuple of ten.
    type Ten<Nothing>;
}

macro_rules! padded {
    ([$($own:ident)*] [$($padding:ident)*]) => {
        impl<$($own),*> Padded for list!($($own),*) {
            type Ten<Nothing> = ($($own,)* $(padded!(@ $padding),)*);
        }
        padded!(@ [$($own)*] [$($padding)*]);
    };
    (@ $padding:ident) => { Nothing };
    (@ $own:tt []) => {};
    (@ [$($own:ident)*] [$next:ident $($rest:ident)*]) => { padded!([$($own)* $next] [$($rest)*]); };
}

padded!([] [A B C D E F G H I J]);

/// What the method that fits every type returns.
pub struct Alone(());

/// What the ten calls return, if there is no rival.
#[diagnostic::on_unimplemented(
    message = "here Rust calls another method of this name than the one that kernels can run",
    note = "rename one of the two, or call it by its path, as in `Type::method(x)`"
)]
pub trait Unrivalled {}

#[diagnostic::do_not_recommend]
impl Unrivalled for (Alone, Alone, Alone, Alone, Alone, Alone, Alone, Alone, Alone, Alone) {}

/// Compiles only if all its fields are from the method that fits every type.
pub fn unrivalled(_: impl Unrivalled) {}
