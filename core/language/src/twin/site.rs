//! Proves, at the site of a call, that a [link](super::link) leads to what rustc chose.
//!
//! | Call | Proof |
//! |---|---|
//! | by a path | The type of a function names it alone, and the link has that of the path. |
//! | of a constructor | Likewise. |
//! | of an inherent method | The sibling is as visible as the method, and [no rival](super::rivals) comes first. |
//! | of a trait's method | Likewise; also the sibling is in the trait, and its `impl` has found no inherent method of that name. |
//!
//! Safe code can write a function with a sibling's name, and even one that returns another's link. So
//! the link of a method also has to be for this name and this type.

use std::any::TypeId;
use std::marker::PhantomData;

use usm_syntax::hash;

use super::answer::{Answers, Tree};
use super::ladder::{Lenient, Rung, Strict, ask};
use super::link::{HasNeeds, Link, Linked, Source};
use super::probe::dead;
use super::rivals::{More, Padded, Positions, Takes, Zero};
use super::shape::User;
use super::{Answer, Callee, Nominal, Probe, Target, infer};

const NOT_MARKED: &str = "is not available in kernels; if it is your own, mark it or its `impl` block with `#[function]`";

/// A link that a call may have. The traits differ only in what their error says. There is none if the
/// `Result` has no type, since rustc has then refused the call itself.
macro_rules! usable {
    ($($(#[$message:meta])* $name:ident;)*) => {$(
        $(#[$message])*
        pub trait $name<S, T: ?Sized, Result = ()> {}

        #[diagnostic::do_not_recommend]
        impl<S, T: ?Sized, R> $name<S, T, R> for Lenient {}
        #[diagnostic::do_not_recommend]
        impl<W, F: Fn() -> Linked<W>, T: ?Sized, R> $name<F, T, R> for Strict {}
    )*};
}

usable! {
    #[diagnostic::on_unimplemented(
        message = "kernels cannot call this function",
        label = "a device has no code for it",
        note = "if it is your own, mark it or its `impl` block with `#[function]`; kernels have no heap, no text and no I/O"
    )]
    CallsFunction;
    #[diagnostic::on_unimplemented(
        message = "kernels cannot call this method of `{T}`",
        label = "a device has no code for it",
        note = "if it is your own, mark its `impl` block and its trait with `#[function]`; kernels have no heap, no text and no I/O"
    )]
    CallsMethod;
}

/// A call with a link, and what that has to be checked against.
pub struct Checked<W, Needs, S, Proof>(PhantomData<fn(W, Needs, S) -> Proof>);

impl<W, A, B, C, S, Proof> HasNeeds for Checked<W, (A, B, C), S, Proof> {
    type First = A;
    type Second = B;
    type Others = C;
}

/// What has to be true of a link, for it to be the function that rustc has chosen.
pub enum Claim {
    Path { item: TypeId, names_a_trait: bool },
    Method { name: u64, base: TypeId, is_users: bool },
}

pub trait Proves {
    fn claim() -> Claim;
}

/// What a call runs, or why it is refused. A user's crate has a copy of this for each `W` only.
#[inline(never)]
fn checked<W>(linked: Option<Linked<W>>, claim: Claim) -> Answer {
    let refused = |reason| Answer::Callee(Callee::plain(Target::Refused(reason)));
    let Some(Linked { callee, item: linked_item, is_hidden, .. }) = linked else {
        return refused(NOT_MARKED);
    };
    match claim {
        Claim::Path { item, names_a_trait }
            if linked_item.map_or(names_a_trait, |own| own != item) =>
        {
            refused(
                "here is not the function of that name that kernels can run; mark this one with \
                 `#[function]`, or rename one of them",
            )
        }
        Claim::Method { name, base, .. }
            if hash(callee.name) != name || callee.owner.id != base =>
        {
            refused(NOT_MARKED)
        }
        Claim::Method { is_users: true, .. } if is_hidden => refused(
            "is an inherent method here, which hides the trait's; mark its `impl` block with `#[function]`",
        ),
        _ => Answer::Callee(callee),
    }
}

fn callee<W, S: Source<W>, Proof: Proves>() -> Answer {
    checked(S::linked(), Proof::claim())
}

impl<W, Needs, S: Source<W>, Proof: Proves> Answers for Probe<Checked<W, Needs, S, Proof>> {
    const TREE: Tree = Tree::Leaf(callee::<W, S, Proof>);
}

/// The proof for a call by path: the path means the function `F`. `NAMES_A_TRAIT` is true if it is
/// written as `<T as Trait>::name`.
pub struct ByPath<F, const NAMES_A_TRAIT: bool>(F);

impl<F, const NAMES_A_TRAIT: bool> Proves for ByPath<F, NAMES_A_TRAIT> {
    fn claim() -> Claim {
        Claim::Path { item: typeid::of::<F>(), names_a_trait: NAMES_A_TRAIT }
    }
}

/// Checks the link of a call of the watched path.
pub fn by_path<const NAMES_A_TRAIT: bool, F, W, Needs, S, Mode: CallsFunction<S, ()>>(
    _: Probe<Checked<W, Needs, S, ByPath<F, NAMES_A_TRAIT>>>,
    _: Probe<F>,
    _: Link<W, Needs, S>,
    _: Mode,
) {
}

/// A function that takes the watched arguments.
pub trait Callable<Arguments> {
    type Output;
}

macro_rules! callable {
    ($([$($ty:ident)*])*) => {$(
        impl<F: FnOnce($($ty),*) -> R, $($ty,)* R> Callable<($(Probe<$ty>,)*)> for F {
            type Output = R;
        }
    )*};
}

callable!([] [A] [A B] [A B C] [A B C D] [A B C D E] [A B C D E G]);

pub struct Signature<F, Mode>(F, Mode);

/// Asks for the probes of the arguments and of the result, if the watched value is a function. A
/// constant needs no link.
pub fn signature<F, Mode>(_: Probe<F>, _: Mode) -> Rung<Signature<F, Mode>, 0> {
    ask()
}

impl<F: super::Reflect, Mode> Rung<Signature<F, Mode>, 0> {
    /// The answer.
    pub fn probes(&self) -> ((), Probe<F>, Lenient) {
        dead()
    }
}

impl<F: Nominal, Mode> Rung<Signature<F, Mode>, 1> {
    /// The answer.
    pub fn probes(&self) -> ((), Probe<F>, Lenient) {
        dead()
    }
}

impl<F, Mode> Rung<Signature<F, Mode>, 2> {
    /// The answer.
    pub fn probes<A>(&self) -> (A, Probe<F::Output>, Mode)
    where
        F: Callable<A>,
    {
        dead()
    }
}

/// The link of a constructor, which needs nothing.
type Constructed<S, Proof> = Probe<Checked<(), ((), (), ()), S, Proof>>;

pub struct Construct<F, R, Mode>(F, Probe<R>, Mode);

/// Asks which constructor of the second watched type the first is.
pub fn constructor<F, R, Mode>(
    _: Probe<F>,
    _: Probe<R>,
    _: Mode,
) -> Rung<Construct<F, R, Mode>, 0> {
    ask()
}

impl<F, R: Nominal, Mode> Rung<Construct<F, R, Mode>, 0> {
    /// The answer.
    pub fn constructed(&self) -> Constructed<(), Constructs<F, R>> {
        infer()
    }
}

impl<F, R, Mode> Rung<Construct<F, R, Mode>, 1> {
    /// The answer.
    pub fn constructed(&self) -> Constructed<super::link::Missing, ByPath<F, false>>
    where
        Mode: super::describe::Accepts<R>,
    {
        infer()
    }
}

pub struct Constructs<F, R>(F, R);

impl<F, R: Nominal> Answers for Constructed<(), Constructs<F, R>> {
    const TREE: Tree = Tree::Leaf(|| {
        let variant =
            R::__constructors().into_iter().position(|own| own == Some(typeid::of::<F>()));
        Answer::Callee(Callee::plain(
            variant.map_or(Target::Refused(NOT_MARKED), Target::Constructor),
        ))
    });
}

/// `&T` or `&mut T`.
pub trait Reference {
    type Target: ?Sized;
}

impl<T: ?Sized> Reference for &T {
    type Target = T;
}

impl<T: ?Sized> Reference for &mut T {
    type Target = T;
}

type Behind<R> = <R as Reference>::Target;

/// A reference that has the trait with this hash itself, so that its methods come before those of what
/// it refers to.
pub trait Intercepts<const TRAIT: u64> {
    type Base: ?Sized;
    type Depth;
}

macro_rules! intercepts {
    ($($trait:literal [$($generics:tt)*] $ty:ty => $base:ty, $depth:ty $(where $bound:path)?;)*) => {$(
        impl<'a, $($generics)*> Intercepts<{ hash($trait) }> for $ty $(where Self: $bound)? {
            type Base = $base;
            type Depth = $depth;
        }
    )*};
}

intercepts! {
    "Into" [T: ?Sized] &'a T => Self, Zero;
    "Into" [T: ?Sized] &'a mut T => Self, Zero;
    "Ord" [T: Ord + ?Sized] &'a T => Self, Zero;
    "Ord" [T: Ord + ?Sized] &'a mut T => Self, Zero;
    "Iterator" [T: Iterator + ?Sized] &'a mut T => Self, Zero;
    "IntoIterator" [T: ?Sized] &'a T => Self, Zero where IntoIterator;
    "IntoIterator" [T: ?Sized] &'a mut T => Self, Zero where IntoIterator;
    "Clone" [T: Reference] &'a T => T, More<Zero>;
}

// A slice cannot be `self`, so the first position that has these traits is a reference to it.
impl<T: 'static> Intercepts<{ hash("Into") }> for [T] {
    type Base = &'static [T];
    type Depth = Zero;
}

impl<T: 'static> Intercepts<{ hash("IntoIterator") }> for [T] {
    type Base = &'static [T];
    type Depth = Zero;
}

pub struct Receiver<const TRAIT: u64, R: ?Sized>(Probe<R>);

/// Asks what type has the methods of the watched receiver. `TRAIT` is the trait of `core` that has a
/// method of the name in question, and that references have too.
pub fn receiver<const TRAIT: u64, R: ?Sized>(_: Probe<R>) -> Rung<Receiver<TRAIT, R>, 0> {
    ask()
}

macro_rules! bases {
    ($($rung:literal [$($bound:tt)*] $base:ty, $depth:ty;)*) => {$(
        impl<const TRAIT: u64, R: ?Sized + $($bound)*> Rung<Receiver<TRAIT, R>, $rung> {
            /// The answer.
            pub fn site(&self) -> Site<R, $base, $depth> {
                dead()
            }
        }
    )*};
}

bases! {
    0 [Intercepts<TRAIT>] R::Base, R::Depth;
    1 [Reference<Target: Reference<Target: Reference>>] Behind<Behind<Behind<R>>>, More<More<More<Zero>>>;
    2 [Reference<Target: Reference>] Behind<Behind<R>>, More<More<Zero>>;
    3 [Reference] Behind<R>, More<Zero>;
    4 [] R, Zero;
}

/// A method call on an `R`, which is a `Base` behind `Depth` references.
pub struct Site<R: ?Sized, Base: ?Sized, Depth>(PhantomData<(Probe<R>, Probe<Base>, Depth)>);

/// The proof for a method call: the method's name has the hash `NAME`, and it belongs to `Base`.
/// `IS_USERS` is false if `Base` is a type of `core` or a type parameter.
pub struct ByMethod<const NAME: u64, Base: ?Sized, const IS_USERS: bool>(Probe<Base>);

impl<const NAME: u64, B: ?Sized, const IS_USERS: bool> Proves for ByMethod<NAME, B, IS_USERS> {
    fn claim() -> Claim {
        Claim::Method { name: NAME, base: typeid::of::<B>(), is_users: IS_USERS }
    }
}

macro_rules! linked {
    ($is_users:literal) => {
        /// Checks the link of the method, and stands for a value at each position where a rival would
        /// win. The other probes are those of `self` and of the result.
        pub fn linked<
            'a,
            const NAME: u64,
            Nothing,
            W: Takes<'a, B>,
            Needs,
            S,
            Result,
            Mode: CallsMethod<S, B, Result>,
        >(
            &self,
            _: Probe<Checked<W, Needs, S, ByMethod<NAME, B, $is_users>>>,
            _: Probe<W::Receiver>,
            _: Probe<Result>,
            _: Link<W, Needs, S>,
            _: Mode,
        ) -> <W::Searched<R::List> as Padded>::Ten<Nothing>
        where
            R: Positions<'a, W, D>,
            W::Searched<R::List>: Padded,
        {
            dead()
        }
    };
}

impl<R: ?Sized, B: ?Sized, D> Site<R, B, D> {
    /// What to call the sibling on.
    pub fn owner(&self) -> Box<B> {
        dead()
    }
}

impl<R: ?Sized, B: User, D> Site<R, B, D> {
    linked!(true);
}

impl<R: ?Sized, B: ?Sized, D> std::ops::Deref for Site<R, B, D> {
    type Target = Rung<Self, 6>;

    fn deref(&self) -> &Self::Target {
        dead()
    }
}

impl<R: ?Sized, B: ?Sized, D> Rung<Site<R, B, D>, 6> {
    linked!(false);
}
