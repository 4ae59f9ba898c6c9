//! Asks which of the user's [implementations](super::implementation) an operator or a bound needs.

use std::marker::PhantomData;
use std::ops::ControlFlow;

use usm_syntax::hash;

use super::answer::{Answers, Numbered, Tree};
use super::implementation::Implements;
use super::ladder::{Lenient, Rung, Strict, ask};
use super::shape::User;
use super::{Answer, Identity, Implementation, Probe};
use crate::types::f16;

/// A trait that some code calls for two types, and the implementations that were found for that.
#[derive(Debug)]
pub struct Need {
    /// The type that has the trait.
    pub owner: Identity,
    /// The trait's argument.
    pub argument: Identity,
    /// What was found.
    pub offers: Vec<Implementation>,
}

/// The trait with this hash, for `L` and with the argument `R`.
pub struct Needs<const TRAIT: u64, L: ?Sized, R: ?Sized>(Probe<L>, Probe<R>);

/// Asks for the implementation of an operator. A unary one has the argument `()`.
pub fn operator<const TRAIT: u64, L: ?Sized, R: ?Sized>(
    left: Probe<L>,
    right: Probe<R>,
) -> Probe<Needs<TRAIT, L, R>> {
    let _ = (left, right);
    super::infer()
}

/// What `?` takes apart.
pub trait Fallible {
    type Error;
}

impl<T> Fallible for Option<T> {
    type Error = ();
}

impl<T, E> Fallible for Result<T, E> {
    type Error = E;
}

impl<B, C> Fallible for ControlFlow<B, C> {
    type Error = ();
}

/// Asks for the `From` that `?` calls on the first, in a function that returns the second.
pub fn conversion<A: Fallible, B: Fallible>(
    _: Probe<A>,
    _: Probe<B>,
) -> Probe<Needs<{ hash("From") }, B::Error, A::Error>> {
    super::infer()
}

type Iteration<T> = (
    Probe<Needs<{ hash("IntoIterator") }, T, ()>>,
    Probe<Needs<{ hash("Iterator") }, <T as IntoIterator>::IntoIter, ()>>,
);

/// Asks for what a `for` loop calls.
pub fn iteration<T: IntoIterator>(_: Probe<T>) -> Iteration<T> {
    (super::infer(), super::infer())
}

/// A type whose operators are built in. No other crate can name this trait.
pub trait Primitive {}

/// One of Rust's own numbers, or `bool`. A type parameter is not, whatever it stands for.
///
/// Suppose that `P` has `From<u8>` with `#[function]`, and `From<i32>` without. In `P::from(3)` rustc
/// makes `3` an `i32`. If the twin's implementation met the probe of `3` directly, it would make it a
/// `u8`, and a device would run the other function. So it meets `Same`, which rustc can work out only
/// once it has decided on the type. The mismatch is then an error.
pub trait Concrete {
    type Same;
}

macro_rules! concrete {
    ($($ty:ty),*) => {$(
        impl Concrete for $ty {
            type Same = Self;
        }

        impl Primitive for $ty {}
    )*};
}

concrete!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64);

// A type that waits for those of its literals passes for primitive, and may turn out to be any of these.
implement!(Primitive: {
    [] f16; [] (); [] i128; [] u128; [] char; [T: Primitive + ?Sized] &T; [T: Primitive + ?Sized] &mut T;
    [T: Primitive] [T]; [T: Primitive, const N: usize] [T; N]; [T: Primitive] Option<T>;
    [A: Primitive, B: Primitive] (A, B); [A: Primitive, B: Primitive, C: Primitive] (A, B, C);
    [T: Primitive] std::ops::Range<T>;
});

impl<T: Concrete> Probe<T> {
    /// Whether `+=` between such types is built in, and not a call. It hides [`Generic`]'s method.
    pub fn is_concrete(self) -> Probe<Numbered<1>> {
        super::infer()
    }
}

/// The other answer of [`Probe::is_concrete`].
pub trait Generic: Sized {
    /// Is found only if the inherent method does not apply.
    #[expect(clippy::wrong_self_convention, reason = "it has to match the inherent method")]
    fn is_concrete(self) -> Probe<Numbered<0>> {
        super::infer()
    }
}

impl<T: ?Sized> Generic for Probe<T> {}

/// Needs that are met, each of them.
pub trait Met {
    fn offer(offers: &mut Vec<Implementation>);
}

impl<const TRAIT: u64, L: Implements<TRAIT, R> + ?Sized, R: ?Sized> Met for Needs<TRAIT, L, R> {
    fn offer(offers: &mut Vec<Implementation>) {
        L::offer(offers);
    }
}

impl Met for () {
    fn offer(_: &mut Vec<Implementation>) {}
}

impl<A: Met, B: Met> Met for (A, B) {
    fn offer(offers: &mut Vec<Implementation>) {
        A::offer(offers);
        B::offer(offers);
    }
}

/// The answer about `L` and `R`, with what `M` offers.
pub struct Found<L: ?Sized, R: ?Sized, M>(PhantomData<(Probe<L>, Probe<R>, M)>);

impl<L: ?Sized, R: ?Sized, M: Met> Answers for Found<L, R, M> {
    const TREE: Tree = Tree::Leaf(|| {
        let (owner, argument, mut offers) = (Identity::of::<L>(), Identity::of::<R>(), Vec::new());
        M::offer(&mut offers);
        Answer::Need(Need { owner, argument, offers })
    });
}

#[diagnostic::on_unimplemented(
    message = "kernels cannot run what this calls for `{T}`",
    label = "its `impl` is not marked",
    note = "put `#[function]` on the `impl` of this trait; a derive is seen where the type has `#[kernel_type]` or `#[derive(Data)]`"
)]
pub trait Excuses<T: ?Sized> {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> Excuses<T> for Lenient {}

pub struct Find<N, Mode>(N, Mode);

/// Asks what meets a need.
pub fn need<N, Mode>(_: Probe<N>, _: Mode) -> Rung<Find<N, Mode>, 0> {
    ask()
}

/// Each row is `rung [generics] Need => Answer where [what the rung takes] [what it then demands];`.
macro_rules! rungs {
    ($($rung:literal [$($generics:tt)*] $need:ty => $answer:ty where [$($takes:tt)*] [$($demands:tt)*];)*) => {$(
        impl<Mode, $($generics)*> Rung<Find<$need, Mode>, $rung> where $($takes)* {
            /// The answer.
            pub fn found(&self) -> $answer where $($demands)* {
                Found(PhantomData)
            }
        }
    )*};
}

rungs! {
    0 [] () => Found<(), (), ()> where [] [];
    0 [A: Met, B: Met] (A, B) => Found<(), (), (A, B)> where [] [];
    1 [A, B] (A, B) => Found<(), (), ()> where [] [];

    0 [const T: u64, L: Primitive + ?Sized, R: Primitive + ?Sized] Needs<T, L, R> => Found<L, R, ()>
        where [Mode: Early] [];
    1 [const T: u64, L: ?Sized, R: Concrete] Needs<T, L, R> => Found<L, R, Needs<T, L, R::Same>>
        where [L: Implements<T, R::Same>] [];
    2 [const T: u64, L: Concrete, R: ?Sized] Needs<T, L, R> => Found<L, R, Needs<T, L::Same, R>>
        where [L::Same: Implements<T, R>] [];
    3 [const T: u64, L: ?Sized, R: ?Sized] Needs<T, L, R> => Found<L, R, Needs<T, L, R>>
        where [L: Implements<T, R>] [];
    4 [const T: u64, L: User, R: ?Sized] Needs<T, L, R> => Found<L, R, ()>
        where [] [Mode: Excuses<L>];
    5 [const T: u64, L: Concrete, R: User] Needs<T, L, R> => Found<L, R, ()>
        where [] [Mode: Excuses<R>];
    6 [const T: u64, L: ?Sized, R: ?Sized] Needs<T, L, R> => Found<L, R, ()> where [] [];
}

/// The mode of a `closure!`. The types of its parameters may be known only once the call around it has
/// been checked, and a ladder takes its first rung for what is not known. So that rung is one that fits
/// both built-in operators and the user's.
pub struct Late<Mode>(pub Mode);

/// Any other mode.
pub trait Early {}

implement!(Early: { [] Lenient; [] Strict; });

#[diagnostic::do_not_recommend]
impl<T: ?Sized> Excuses<T> for Late<Lenient> {}

/// A type that is `BuiltIn` or `Overloaded`.
pub trait Operand {
    /// Which of those.
    type Kind;
}

pub struct BuiltIn;
/// The kind of a type whose operators have twins.
pub struct Overloaded;

impl<T: Primitive + ?Sized> Operand for T {
    type Kind = BuiltIn;
}

/// The kinds of `L` and `R`, which say what their operator needs.
pub trait Kinds<const TRAIT: u64, L: ?Sized, R: ?Sized> {
    type Needs: Met;
}

impl<const T: u64, L: ?Sized, R: ?Sized> Kinds<T, L, R> for (BuiltIn, BuiltIn) {
    type Needs = ();
}

impl<const T: u64, L: Implements<T, R>, R> Kinds<T, L, R> for (Overloaded, Overloaded) {
    type Needs = Needs<T, L, R>;
}

impl<const T: u64, L: Implements<T, R::Same>, R: Concrete> Kinds<T, L, R>
    for (Overloaded, BuiltIn)
{
    type Needs = Needs<T, L, R::Same>;
}

impl<const T: u64, L: Implements<T, ()>> Kinds<T, L, ()> for (Overloaded, BuiltIn) {
    type Needs = Needs<T, L, ()>;
}

impl<const T: u64, L: Concrete<Same: Implements<T, R>>, R> Kinds<T, L, R>
    for (BuiltIn, Overloaded)
{
    type Needs = Needs<T, L::Same, R>;
}

impl<const T: u64, L: Operand + ?Sized, R: Operand + ?Sized, Mode>
    Rung<Find<Needs<T, L, R>, Late<Mode>>, 0>
where
    (L::Kind, R::Kind): Kinds<T, L, R>,
{
    /// The answer.
    #[expect(clippy::type_complexity, reason = "the types are the answer")]
    pub fn found(&self) -> Found<L, R, <(L::Kind, R::Kind) as Kinds<T, L, R>>::Needs> {
        Found(PhantomData)
    }
}
