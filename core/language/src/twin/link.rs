//! Leads a call to the twin of the function that rustc chose for it.
//!
//! Beside each function, `#[function]` puts a *sibling*, which returns a [`Link`]. The caller's twin
//! calls that. Finding it is only a guess: the link then has to prove itself.
//!
//! | Call | Proof |
//! |---|---|
//! | by a path | The type of a function names it alone, and the link has that of the path. |
//! | of an inherent method | The sibling is as visible as the method, and [no rival](super::rivals) comes first. |
//! | of a trait's method | Likewise; also the trait is [in scope](InScope), and the type has [no inherent method](Unimplemented) of that name. |
//!
//! Safe code can write a function with a sibling's name, but has no link to return from it: every
//! source of one is `unsafe`. That is why siblings are really called, on a value that stands in for
//! the receiver.

use std::any::TypeId;
use std::marker::PhantomData;

use super::probe::dead;
use super::rivals::{Padded, Peel, Positions};
use super::syntax::{Callee, ty};
use super::{Probe, Receiver, Reflect, Settle, Twin};

/// The FNV-1a hash of a name, by which types refer to it.
pub const fn hash(name: &str) -> u64 {
    let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, name.as_bytes());
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        rest = tail;
    }
    hash
}

/// What a call runs. A method takes `self` in the way `Way`.
pub struct Link<Way, Signature> {
    callee: Callee,
    /// The type of the function, unless no other can have its path.
    item: Option<TypeId>,
    /// For the method of a trait, how that trait shows that it is in scope.
    of_trait: Option<InScope>,
    types: PhantomData<fn(Way) -> Signature>,
}

/// The types of a function's parameters, without `self`, and then of its result: `(A, (R, ()))`.
pub struct Declared<List>(PhantomData<List>);

/// The signature of something built in, which its own bounds have checked.
pub struct Unchecked;

/// A signature that a call with these probes fits. This also infers a sibling's generic arguments.
pub trait Fits<Probes> {}

impl<Probes: Settle<Same = List>, List> Fits<Probes> for Declared<List> {}
impl<Probes> Fits<Probes> for Unchecked {}

impl<Way, Signature> Link<Way, Signature> {
    pub(crate) fn new(callee: Callee, item: Option<TypeId>) -> Self {
        Self { callee, item, of_trait: None, types: PhantomData }
    }

    /// A link to a function of the user's.
    ///
    /// # Safety
    ///
    /// `twin` is that of `item`, which has this signature. Only `unsafe` code gets the result.
    pub unsafe fn function<F>(_item: F, twin: Twin) -> Self {
        Self::new(Callee::Function(twin), Some(typeid::of::<F>()))
    }

    /// A link to the constructor of a tuple struct.
    ///
    /// # Safety
    ///
    /// `item` is that of `T`. Only `unsafe` code gets the result.
    pub unsafe fn constructor<T: Reflect, F>(_item: F) -> Self {
        Self::new(Callee::Constructor(ty::<T>()), Some(typeid::of::<F>()))
    }

    /// A link to the same function as `by_path`, as a method.
    ///
    /// # Safety
    ///
    /// It has this signature, and takes `self` in this way. If it is a trait's, `of_trait` is what
    /// that trait answers. Only `unsafe` code gets the result.
    pub unsafe fn method<S>(by_path: Link<(), S>, of_trait: Option<InScope>) -> Self {
        Self { of_trait, ..Self::new(by_path.callee, by_path.item) }
    }
}

#[cfg(feature = "num-complex")]
impl<S> Link<(), S> {
    /// The tree of one of this crate's own functions.
    pub(crate) fn tree(self) -> super::Function {
        let Callee::Function(twin) = self.callee else { unreachable!("it has `#[function]`") };
        twin()
    }
}

impl<F> Probe<F> {
    /// What a call of this function runs. If its path `names_a_trait`, it is nothing built in.
    pub fn callee<Probes, Signature: Fits<Probes>>(
        self,
        link: Link<(), Signature>,
        _: Probes,
        names_a_trait: bool,
    ) -> Callee {
        match link.item.map_or(!names_a_trait, |item| item == typeid::of::<F>()) {
            true => link.callee,
            false => Callee::Refused(
                "here is not the function of that name that kernels can run; mark this one with \
                 `#[function]`, or rename one of them",
            ),
        }
    }
}

/// Shows that a trait is in scope at a call. rustc says so only by finding a method of that trait,
/// so each source of this is such a method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InScope(Option<Witness>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Witness {
    /// A trait with `#[function]`, which has a hidden method for the purpose.
    Trait(TypeId),
    /// A private trait beside the `impl`, in this module. Within that module, the user's trait is in
    /// scope wherever this one is.
    Neighbour(&'static str),
}

impl InScope {
    /// No trait answered.
    pub const NONE: Self = Self(None);

    /// The answer of a trait with `#[function]`.
    ///
    /// # Safety
    ///
    /// `closure` is written in a method of that trait. Only `unsafe` code gets the result.
    pub unsafe fn of_trait<F>(_closure: F) -> Self {
        Self(Some(Witness::Trait(typeid::of::<F>())))
    }

    /// The answer of the private trait beside an `impl`.
    ///
    /// # Safety
    ///
    /// The `impl` is in `module`, and names its trait by one word. Only `unsafe` code gets the result.
    pub unsafe fn of_neighbour(module: &'static str) -> Self {
        Self(Some(Witness::Neighbour(module)))
    }
}

/// Has no implementation, though coherence may not assume so. An inherent `impl` with this bound is
/// therefore never used, but still collides with any inherent method of the same name. Nothing else
/// reveals one that is private to another module, where it would beat the trait's.
pub trait Unimplemented {}

/// A struct of the user's, on which the siblings of its methods are called.
pub trait Owner: Settle {
    /// Any value of it.
    fn sample() -> Box<Self::Same>;
}

/// A method call: the type `R` that it is on, the `Base` behind its `Depth` references, what rustc
/// `Knew` of that [as a number](super::builtin::evidence), and the probes of the arguments and result.
pub struct Site<R: ?Sized, Base: ?Sized, Depth, Knew, Probes>(
    PhantomData<(Probe<R>, Probe<Base>)>,
    PhantomData<(Depth, Knew, Probes)>,
);

impl<R: ?Sized, B: ?Sized, D, K, P> Clone for Site<R, B, D, K, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: ?Sized, B: ?Sized, D, K, P> Copy for Site<R, B, D, K, P> {}

/// The call that these probes have watched.
pub fn site<R: Peel<D> + ?Sized, D, K, P>(
    _: Probe<R>,
    _: Probe<K>,
    _: P,
) -> Site<R, R::Base, D, K, P> {
    Site(PhantomData, PhantomData)
}

impl<R: ?Sized, B: Owner, D, K, P> Site<R, B, D, K, P> {
    /// What to call the sibling on. It hides [`NoOwner`]'s method.
    pub fn owner(self) -> Box<B::Same> {
        B::sample()
    }
}

/// Stands in for any receiver but a struct of the user's, and has no siblings.
pub struct Library;

impl Receiver for Library {}

impl<B: Owner> Probe<B> {
    /// What to ask for [evidence](super::builtin::evidence). A user's struct may have any methods.
    pub fn stand_in<'a>(self) -> &'a mut Library {
        dead()
    }
}

/// The other answer of `Site::owner`.
pub trait NoOwner: Sized {
    /// Is found only if the inherent method does not apply.
    fn owner(self) -> Library {
        Library
    }
}

impl<R: ?Sized, B: ?Sized, D, K, P> NoOwner for Site<R, B, D, K, P> {}

impl<R: ?Sized, B: ?Sized, D, K, P> Site<R, B, D, K, P> {
    /// Stands for a value at each position where a rival would win.
    pub fn positions<'a, Way, S>(self, _: &Link<Way, S>) -> <R::List as Padded>::Ten
    where
        R: Positions<'a, Way, D, List: Padded>,
    {
        dead()
    }

    /// Compiles only if there is no such position.
    pub fn is_first<'a, Way, S>(self, _: &Link<Way, S>)
    where
        R: Positions<'a, Way, D, List = ()>,
    {
    }

    /// What the call runs. It is in `module`, where a trait with a method of its name `answered` so.
    pub fn callee<Way, S: Fits<P>>(
        self,
        link: Link<Way, S>,
        answered: InScope,
        module: &'static str,
    ) -> Callee {
        let is_in_scope = |own: InScope| match answered.0 {
            Some(Witness::Neighbour(beside)) => beside == module,
            Some(Witness::Trait(_)) => answered == own,
            None => false,
        };
        match link.of_trait.is_none_or(is_in_scope) {
            true => link.callee,
            false => Callee::Refused(
                "is the method of a trait that may not be the one in scope here; put `#[function]` on \
                 the trait too and import it, or call the method by its path, as in `Type::method(x)`",
            ),
        }
    }
}
