//! The user's implementations of the traits of `core`, which can hold no sibling.
//!
//! `#[function]` implements [`Implements`] beside each. rustc finds an operator by its trait and the
//! types of its operands, and coherence allows one implementation for those, so both find the same.
//!
//! Generic code has no bound to find one by. So they are *offered* wherever the types are known, and the
//! compiler looks them up by those types:
//!
//! | Where | What is offered |
//! |---|---|
//! | an operator, a `for` or a `?` | what it calls |
//! | a call | what the bounds of the callee name |
//! | the definition of a type | the common traits, as far as its own bounds show them |

use std::any::TypeId;
use std::marker::PhantomData;

use usm_syntax::hash;

use super::Twin;

/// One `impl` of one of those traits.
#[derive(Clone, Debug)]
pub struct Implementation {
    /// The hash of the trait's name.
    pub of: u64,
    /// The type that it is for.
    pub owner: TypeId,
    /// The trait's own argument, or `()`.
    pub argument: TypeId,
    /// Its methods. A derived one has none, and goes through the fields.
    pub methods: &'static [(&'static str, Twin)],
    /// Those methods of the trait for which the type is known to have no inherent method of that
    /// name.
    pub reserved: &'static [&'static str],
}

/// A type with the trait that has this hash.
///
/// # Safety
///
/// The twins are those of that implementation.
#[diagnostic::on_unimplemented(
    message = "kernels cannot run what this calls for `{Self}`",
    note = "put `#[function]` on the `impl` of this trait"
)]
pub unsafe trait Implements<const TRAIT: u64, Argument: ?Sized> {
    /// As [`Implementation::methods`].
    const METHODS: &'static [(&'static str, Twin)] = &[];

    /// As [`Implementation::reserved`].
    const RESERVED: &'static [&'static str] = &[];

    /// Appends those of its fields, if it is derived.
    fn offer_parts(_: &mut Vec<Implementation>) {}

    /// Appends it, or for a type of `core` those of what it holds.
    fn offer(offers: &mut Vec<Implementation>) {
        let (owner, argument) = (typeid::of::<Self>(), typeid::of::<Argument>());
        // A type may hold a reference to its own kind.
        if !offers.iter().any(|own| (own.of, own.owner, own.argument) == (TRAIT, owner, argument)) {
            let (methods, reserved) = (Self::METHODS, Self::RESERVED);
            offers.push(Implementation { of: TRAIT, owner, argument, methods, reserved });
            Self::offer_parts(offers);
        }
    }
}

/// Each row is `[generics] Type, Argument => Inner, InnerArgument: traits;`.
macro_rules! passed_on {
    (@ [$($generics:tt)*] $ty:ty, $argument:ty, $inner:ty, $own:ty, $trait:tt) => {
        // SAFETY: it has no twins of its own.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Implements<$trait, $argument> for $ty
        where
            $inner: Implements<$trait, $own>,
        {
            fn offer(offers: &mut Vec<Implementation>) {
                <$inner>::offer(offers);
            }
        }
    };
    ($($generics:tt $ty:ty, $argument:ty => $inner:ty, $own:ty: $($name:ident)*;)*) => {
        $($(passed_on!(@ $generics $ty, $argument, $inner, $own, { hash(stringify!($name)) });)*)*
    };
}

passed_on! {
    [L: ?Sized, R: ?Sized] &L, &R => L, R: PartialEq PartialOrd;
    [L: ?Sized, R: ?Sized] &mut L, &mut R => L, R: PartialEq PartialOrd;
    [T] Option<T>, Option<T> => T, T: PartialEq PartialOrd;
    [T] [T], [T] => T, T: PartialEq PartialOrd;
    [T, const N: usize] [T; N], [T; N] => T, T: PartialEq PartialOrd;
    [T: ?Sized] &T, () => T, (): Ord;
    [T: ?Sized] &mut T, () => T, (): Iterator DoubleEndedIterator ExactSizeIterator;
    [T: ?Sized, I] &T, I => T, I: Index;
    [T: ?Sized, I] &mut T, I => T, I: Index IndexMut;
}

/// Says whether a type is known to have a trait, where it is defined.
pub struct Offer<const TRAIT: u64, T, Argument>(PhantomData<(T, Argument)>);

impl<const TRAIT: u64, T: Implements<TRAIT, A>, A> Offer<TRAIT, T, A> {
    /// It hides [`Unoffered`]'s function.
    pub fn offer(offers: &mut Vec<Implementation>) {
        T::offer(offers);
    }
}

/// The other answer of [`Offer`].
pub trait Unoffered {
    /// Is found only if the inherent function does not apply.
    fn offer(_: &mut Vec<Implementation>) {}
}

impl<const TRAIT: u64, T, A> Unoffered for Offer<TRAIT, T, A> {}

/// What the definition of `Self` offers.
#[doc(hidden)]
#[macro_export]
macro_rules! __usm_implementations {
    ($($argument:ty: $($name:ident)*;)+) => {|| {
        use $crate::twin::generated::{Offer, Unoffered as _, hash};
        let mut offers = ::std::vec::Vec::new();
        $($(Offer::<{ hash(::core::stringify!($name)) }, Self, $argument>::offer(&mut offers);)*)*
        offers
    }};
    () => {
        $crate::__usm_implementations! {
            (): Clone Default Ord Deref DerefMut Neg
                Iterator DoubleEndedIterator ExactSizeIterator IntoIterator;
            Self: PartialEq PartialOrd Add Sub Mul AddAssign;
        }
    };
}
