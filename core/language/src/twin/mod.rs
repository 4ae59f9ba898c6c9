//! What the macros' generated code is written with. `usm-macros` opens with an example of it.
//!
//! A macro sees only syntax, so beside each function it writes a *twin* with two parts.
//!
//! 1. The *dead copy* of the body never runs. In it, [`Probe`]s watch literals, operands and calls,
//!    while rustc infers their types as it does in the original.
//! 2. Code that builds the function's [`syntax`] tree, with what the probes learnt. It declares
//!    the user's own identifiers in the same scopes, so rustc resolves the names too.
//!
//! | Module | Answers |
//! |---|---|
//! | `probe`, `reflect` | what type an expression has |
//! | `settle` | how the second part reads a type without changing it |
//! | `link` | which twin a call leads to |
//! | `rivals` | why that is the method which rustc chose |
//! | `builtin`, `operator` | what needs no twin |
//! | `spelling` | whether a name means what the macro took it for |
//!
//! All else (places, patterns, control flow) is ordinary library code that reads the tree.

/// Implements each of the marker traits for each of the types.
macro_rules! implement {
    ($($marker:ident),*: $types:tt) => { $(implement!(@ $marker $types);)* };
    (@ $marker:ident { $([$($generics:tt)*] $ty:ty;)* }) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $marker for $ty {}
    )*};
}

mod builtin;
mod link;
mod operator;
mod probe;
mod reflect;
mod rivals;
mod settle;
mod spelling;
pub mod syntax;
mod ty;

pub(crate) use builtin::Bounded;
#[cfg(feature = "num-complex")]
pub(crate) use builtin::{ByPath, Has, item_of};
pub(crate) use link::Unchecked;
pub use link::{Link, hash};
#[cfg(feature = "num-complex")]
pub(crate) use operator::Operator;
pub(crate) use operator::Primitive;
pub(crate) use probe::stateless;
pub use probe::{Probe, infer};
pub use reflect::{MATRIX, POINT, Reflect, plain, structure};
pub use rivals::Receiver;
#[cfg(feature = "num-complex")]
pub(crate) use rivals::{ByShared, ByValue};
pub use settle::Settle;
pub use syntax::{Function, Twin};
pub use ty::{Parameter, Record, Ty, accumulator_of};

/// All that a twin names.
pub mod generated {
    pub use super::builtin::{Associated, Method, evidence};
    pub use super::link::{
        Declared, InScope, Link, NoOwner, Owner, Unchecked, Unimplemented, hash, site,
    };
    pub use super::operator::{Generic, Operator, operator};
    pub use super::probe::{Opaque, awaited, converts, float_literal, infer, integer_literal};
    pub use super::reflect::{DerefTest, NoDeref, Reflect, Visibility, structure, zeroed};
    pub use super::rivals::{ByShared, ByUnique, ByValue, Receiver, Unrivalled, base, unrivalled};
    pub use super::settle::Settle;
    pub use super::spelling::{MessageThatDoesNotReturn, core_macros, same, std_macros, traits};
    pub use super::syntax::*;
    pub use super::ty::{Record as RecordKind, Ty};
    pub use usm_ir::print::text;
}
