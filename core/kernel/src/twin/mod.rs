//! What the macros' generated code is written with.
//!
//! A macro sees only syntax, so beside each function it writes a *twin* with two parts.
//!
//! 1. A copy of the body that never runs, in which [`Probe`]s watch literals, operators and calls.
//!    There rustc infers the types and resolves the methods, exactly as in the original.
//! 2. Code that builds the function's [`syntax`] tree, with what the probes learnt. It declares
//!    the user's own identifiers in the same scopes, so rustc resolves the names too.
//!
//! All else (places, patterns, control flow) is ordinary library code that reads the tree.

mod names;
mod probe;
mod reflect;
pub mod syntax;
mod ty;

pub use names::{Known, Name, hash};
pub(crate) use probe::stateless;
pub use probe::{
    Builtin, DerefTest, Generic, Intrinsic, NoDeref, Operator, Primitive, Probe, Receiver, Resolve,
    awaited, infer, operator,
};
pub use reflect::{MATRIX, POINT, Reflect, plain, structure};
pub use syntax::{Function, Twin};
pub use ty::{Parameter, Record, Ty};
