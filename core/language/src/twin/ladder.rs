//! Asks whether a type has a trait, without needing it to.
//!
//! A bound would spread to every generic caller, and no closure could meet it. So a question is a
//! method call on the top *rung* of a ladder, which leads to the next by `Deref`. Each rung has that
//! method under a bound of its own, and rustc takes the first whose bound may hold. What it cannot show
//! of a type parameter counts as absent: the compiler then goes by the value that it finds there.

use std::marker::PhantomData;
use std::ops::Deref;

/// Step `N` of the question `Q`.
pub struct Rung<Q: ?Sized, const N: u8>(PhantomData<fn(&Q)>);

/// The top of the ladder.
pub(super) fn ask<Q: ?Sized>() -> Rung<Q, 0> {
    Rung(PhantomData)
}

macro_rules! rungs {
    ($($upper:literal $lower:literal),*) => {$(
        impl<Q: ?Sized> Deref for Rung<Q, $upper> {
            type Target = Rung<Q, $lower>;

            fn deref(&self) -> &Self::Target {
                &Rung(PhantomData)
            }
        }
    )*};
}

rungs!(0 1, 1 2, 2 3, 3 4, 4 5, 5 6);

/// The mode of a question in which something that no device can run is a compile error.
pub struct Strict;

/// The mode in which it is refused only if a kernel reaches it, since a method may be for the host
/// alone.
pub struct Lenient;

/// As [`Lenient`], for the result of a call that is not awaited. It is a compile error if that is a
/// future.
pub struct Called;
