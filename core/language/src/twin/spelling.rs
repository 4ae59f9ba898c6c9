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

/// The traits that supply built-in methods. The dead copy imports them, so that a rival at their
/// position is ambiguous even where the original has only the rival in scope.
#[doc(hidden)]
pub mod traits {
    pub use std::clone::Clone as _;
    pub use std::cmp::Ord as _;
    pub use std::convert::{From as _, Into as _};
    pub use std::iter::{IntoIterator as _, Iterator as _};

    pub use crate::types::{Closure as _, Float as _, Int as _, Number as _};
}
