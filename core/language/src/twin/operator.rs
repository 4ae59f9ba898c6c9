//! Operators. rustc finds one by its trait and the types of its operands, and so does the twin.
//! Coherence allows one implementation for those, so both find the same.

use super::{Probe, Settle, Twin};
use crate::types::{Combine, Ptr, Scope, f16};

/// An operator that kernels can use, named by the hash of its trait. A unary one takes `()`.
///
/// # Safety
///
/// The twin is that of the operator's implementation.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use this operator on `{Self}`",
    note = "write the operator's `impl` by hand, and mark it with `#[function]`; give a type parameter the bound `Number`, `Int` or `Float`; change a `Cell` with `set` or `fetch_add`"
)]
pub unsafe trait Operator<const TRAIT: u64, Right> {
    /// The user's implementation, unless it is built in.
    const TWIN: Option<Twin>;
}

// SAFETY: no other crate can implement an operator between two of these types.
#[diagnostic::do_not_recommend]
unsafe impl<const TRAIT: u64, L: Primitive, R: Primitive> Operator<TRAIT, R> for L {
    const TWIN: Option<Twin> = None;
}

/// The user's implementation of an operator on the watched operands, unless it is built in.
pub fn operator<const TRAIT: u64, L: Settle<Same: Operator<TRAIT, R::Same>>, R: Settle>(
    _: Probe<L>,
    _: Probe<R>,
) -> Option<Twin> {
    L::Same::TWIN
}

/// A type whose operators are built in. No other crate can name this trait.
pub trait Primitive {}

/// One of Rust's own numbers, or `bool`. A type parameter is not, whatever it stands for.
pub trait Concrete {}

impl<T: Concrete> Probe<T> {
    /// Whether `+=` between such types is built in, and not a call. It hides [`Generic`]'s method.
    pub fn is_concrete(self) -> bool {
        true
    }
}

/// The other answer of [`Probe::is_concrete`].
pub trait Generic: Sized {
    /// Is found only if the inherent method does not apply.
    #[expect(clippy::wrong_self_convention, reason = "it has to match the inherent method")]
    fn is_concrete(self) -> bool {
        false
    }
}

impl<T> Generic for Probe<T> {}

implement!(Concrete, Primitive: {
    [] bool; [] i8; [] i16; [] i32; [] i64; [] isize; [] u8; [] u16; [] u32; [] u64; [] usize;
    [] f32; [] f64;
});

implement!(Primitive: {
    [] f16; [T] Ptr<T>; [] (); [] Combine; [] Scope;
    [T: Primitive] &T; [T: Primitive] &mut T; [T: Primitive] Option<T>;
    [T: Primitive, E: Primitive] Result<T, E>; [T: Primitive, const N: usize] [T; N];
});
