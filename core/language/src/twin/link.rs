//! Leads a call to the twin of the function that rustc chose for it.
//!
//! Beside each function, `#[function]` puts a *sibling*, whose return type is a [`Link`] to its twin.
//! The caller's dead copy calls that, with the probes of the call, from which rustc infers the
//! function's generic arguments. A method's sibling is called on a `Box` of the type that has it, and how
//! it takes that box ranks it as Rust ranks the method:
//!
//! | `self` | The sibling of |
//! |---|---|
//! | `Box<Self>` | an inherent method |
//! | `&Box<Self>` | a trait's method. It is in that trait, and so in scope where the method is. |
//! | `&mut Box<_>` | nothing: every type has this one, whose link is [`Missing`] |
//!
//! Finding a sibling is only a guess. The link then has to [prove itself](super::site).

use std::any::TypeId;
use std::marker::PhantomData;

use super::probe::dead;
use super::{Function, Identity, Probe, infer, stateless};

/// What a call runs.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// A function of the user's, or of the library that stands in for `core`.
    Function(Function),
    /// Something built in, which its name and its receiver identify.
    Intrinsic,
    /// The constructor of a tuple struct, or of the variant with this number.
    Constructor(usize),
    /// Nothing. The reason follows the function's name.
    Refused(&'static str),
}

/// How a method takes `self`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// As `self`, or not at all.
    Value,
    /// As `&self`.
    Shared,
    /// As `&mut self`.
    Unique,
}

/// The function that a call names.
#[derive(Clone, Copy, Debug)]
pub struct Callee {
    /// Its own name, which an import may have changed.
    pub name: &'static str,
    /// What runs.
    pub target: Target,
    /// How it takes `self`.
    pub way: Way,
    /// The type that has it.
    pub owner: Identity,
    /// If it is from a trait of `core`, the name of that trait and its argument. The user's
    /// implementation then comes before the target.
    pub of_trait: Option<(&'static str, Identity)>,
    /// If it is from a trait without `#[function]`, the one module where that is known to be in scope.
    pub only_in: Option<&'static str>,
}

impl Callee {
    /// One that is not from a sibling.
    pub(super) fn plain(target: Target) -> Self {
        Self {
            name: "",
            target,
            way: Way::Value,
            owner: Identity::of::<()>(),
            of_trait: None,
            only_in: None,
        }
    }
}

/// What a sibling says of a function that takes `self` in the way `W`.
pub struct Linked<W> {
    pub(super) callee: Callee,
    /// The type of the function, unless no other can have its path.
    pub(super) item: Option<TypeId>,
    /// Whether an inherent method has the name of this one, which is a trait's.
    pub(super) is_hidden: bool,
    way: PhantomData<W>,
}

impl<W: TakesSelf> Linked<W> {
    /// A function of `Owner`, which is built in if it has no twin.
    ///
    /// # Safety
    ///
    /// That is the twin of `item`, which has this name and takes `self` in this way.
    pub unsafe fn new<Owner: ?Sized>(
        name: &'static str,
        twin: Option<Function>,
        item: Option<TypeId>,
    ) -> Self {
        let target = twin.map_or(Target::Intrinsic, Target::Function);
        let callee = Callee {
            name,
            target,
            way: W::WAY,
            owner: Identity::of::<Owner>(),
            of_trait: None,
            only_in: None,
        };
        Self { callee, item, is_hidden: false, way: PhantomData }
    }

    /// It is from this trait of `core`, whose argument is `A`.
    pub fn of_core<A: ?Sized>(mut self, name: &'static str) -> Self {
        self.callee.of_trait = Some((name, Identity::of::<A>()));
        self
    }

    /// It is from a trait with `#[function]`, whose `impl` says whether it `is_hidden` if that is marked too.
    pub fn of_marked(mut self, is_hidden: Option<bool>) -> Self {
        self.is_hidden = is_hidden == Some(true);
        if is_hidden.is_none() {
            self.callee.target = Target::Refused(
                "is from an `impl` that is not marked; put `#[function]` on that too",
            );
        }
        self
    }

    /// It is from a trait without `#[function]`, which is in scope in `module`.
    pub fn of_unmarked(mut self, module: &'static str) -> Self {
        self.callee.only_in = Some(module);
        self
    }
}

/// One of the ways to take `self`, as a type.
pub trait TakesSelf {
    /// As a value.
    const WAY: Way;
}

macro_rules! ways {
    ($($(#[$doc:meta])* $name:ident: $way:ident;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl TakesSelf for $name {
            const WAY: Way = Way::$way;
        }
    )*};
}

ways! {
    /// It is not a method.
    NoSelf: Value;
    /// `self`.
    ByValue: Value;
    /// `self`, in a trait of `usm` that the user may not have imported. Then a later position can win.
    ByValueAlone: Value;
    /// `&self`.
    ByShared: Shared;
    /// `&mut self`.
    ByUnique: Unique;
    /// `&self` of a slice, which may be called on an array.
    BySlice: Shared;
    /// `&mut self` of a slice.
    BySliceMut: Unique;
}

/// What a sibling returns: how its function takes `self`, what that function's bounds
/// need, and the type of a closure that gives the rest.
pub struct Link<W, Needs, S>(PhantomData<fn(W, Needs) -> S>);

/// Stands for the closure of a function that has no sibling.
pub struct Missing;

/// Wraps the closure of a method whose body no device can run.
pub struct HostOnly<F>(pub F);

/// The closure of a link.
pub trait Source<W> {
    /// What it gives.
    fn linked() -> Option<Linked<W>>;
}

impl<W, F: Fn() -> Linked<W>> Source<W> for F {
    fn linked() -> Option<Linked<W>> {
        // SAFETY: only a sibling's closure can make a `Linked`, and that captures only probes.
        Some(unsafe { stateless::<F>() }())
    }
}

impl<W, F: Fn() -> Linked<W>> Source<W> for HostOnly<F> {
    fn linked() -> Option<Linked<W>> {
        F::linked()
    }
}

impl<W> Source<W> for Missing {
    fn linked() -> Option<Linked<W>> {
        None
    }
}

impl<W, Needs, S> Link<W, Needs, S> {
    /// The link with this closure.
    pub fn new(_: S) -> Self {
        Self(PhantomData)
    }

    /// For a call by path, what the path's owner answered. A trait has no type to ask any further.
    pub fn owner(&self) -> Missing {
        Missing
    }

    /// The link of a trait, and not what its [`owner`](Self::owner) gave.
    pub fn or(self, _: impl Sized) -> Self {
        self
    }
}

impl<W, Needs, S: Source<W>> Link<W, Needs, S> {
    /// The twin of its function, if that has one. Only the type of the closure matters.
    pub(crate) fn twin(_: impl FnOnce() -> Self) -> Option<Function> {
        match S::linked()?.callee.target {
            Target::Function(function) => Some(function),
            _ => None,
        }
    }
}

/// What the sibling that every type has returns.
pub type Unlinked = Link<NoSelf, ((), (), ()), Missing>;

/// The link of a function that has no sibling.
pub fn missing() -> Unlinked {
    Link::new(Missing)
}

/// What a type answers as the owner of a path. A trait with `#[function]` answers with a link.
pub struct Owner<T: ?Sized>(Probe<T>);

impl<T: ?Sized> Owner<T> {
    /// What to call the sibling on.
    pub fn owner(&self) -> Box<T> {
        dead()
    }

    /// What that sibling gave.
    pub fn or<L>(self, link: L) -> L {
        link
    }
}

/// Has the sibling of a free function of `core`, which has this name and takes such arguments.
pub struct Free<const NAME: u64, Arguments, Result>(PhantomData<(Arguments, Result)>);

/// Gives every type what the struct beside a free `#[function]` has as its own.
pub trait Unmarked {
    /// Leads to the sibling.
    fn __usm_owner<const NAME: u64, A, R>(_: A, _: R) -> Box<Free<NAME, A, R>> {
        dead()
    }

    /// The sibling that is missing.
    fn __usm_link(&mut self, _: impl Sized, _: impl Sized) -> Unlinked {
        missing()
    }
}

impl<T: ?Sized> Unmarked for T {}

/// Stands for the macro that `#[function]` gives a trait's name to, where there is none.
#[doc(hidden)]
#[macro_export]
macro_rules! __usm_unmarked {
    ([$($how:tt)*] { $($marked:tt)* } { $($unmarked:tt)* }) => { $($unmarked)* };
}

/// The macro that `#[function]` gives the name of a function with a capital to.
#[doc(hidden)]
#[macro_export]
macro_rules! __usm_marked {
    ([] { $($marked:tt)* } $unmarked:tt) => { $($marked)* };
}

/// Has no implementation, though coherence may not assume so. An inherent `impl` with this bound is
/// therefore never used, but still collides with any inherent method of the same name.
pub trait Unimplemented {}

/// A call that has been linked.
pub trait HasNeeds {
    type First;
    type Second;
    type Others;
}

/// The first thing that the callee's bounds need.
pub fn first_need<C: HasNeeds>(_: Probe<C>) -> Probe<C::First> {
    infer()
}

/// The second thing that the callee's bounds need.
pub fn second_need<C: HasNeeds>(_: Probe<C>) -> Probe<C::Second> {
    infer()
}

/// All further things that the callee's bounds need, which are offered together or not at all.
pub fn other_needs<C: HasNeeds>(_: Probe<C>) -> Probe<C::Others> {
    infer()
}
