//! Has rustc confirm what the macro assumed from how a name is spelt.

/// Holds of a type and itself.
#[diagnostic::on_unimplemented(
    message = "kernels take this name for `std`'s function, and here it means another",
    label = "give yours another name"
)]
pub trait Same<F> {}

#[diagnostic::do_not_recommend]
impl<F> Same<F> for F {}

/// Compiles only if both are the same function, as `Some` has to be.
pub fn same<F, Written: Same<F>>(function: F, _: Written) -> F {
    function
}

/// Holds of a trait's method and itself.
#[diagnostic::on_unimplemented(
    message = "an inherent method hides this one, and kernels could not tell their calls apart",
    label = "give one of the two another name"
)]
pub trait Unhidden<F> {}

#[diagnostic::do_not_recommend]
impl<F> Unhidden<F> for F {}

/// Compiles only if a type's method is the trait's.
pub fn unhidden<F, Found: Unhidden<F>>(function: F, _: Found) -> F {
    function
}

/// The result of a closure around the arguments of a panic's message. A device never computes
/// those, so they must not be able to avoid the panic, as `return` or `?` would.
pub enum MessageThatDoesNotReturn {}

/// The macros that kernels may use. Where a glob imports these, each name is an error if it also
/// means anything else.
pub mod std_macros {
    pub use std::{
        assert, assert_eq, assert_ne, cfg, debug_assert, debug_assert_eq, debug_assert_ne, matches,
        panic, print, println, todo, unimplemented, unreachable,
    };
}

/// The same, for paths that start with `core`.
pub mod core_macros {
    pub use core::panic;

    pub use super::std_macros::*;
}

/// What is bound to a name in a pattern that may fail. If that is a constant's, it does not compile.
pub struct Variable;
