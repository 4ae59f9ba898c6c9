//! Internal to `usm`: the Level Zero calls that it uses, looked up in the loader at run time.
//!
//! [`Loader::new`] opens a library, and succeeds whichever calls that library has. Each call is then
//! both a field, which is `Err` if the symbol is absent, and a method, which panics if it is.
//! Names and meanings are those of the Level Zero specification.

#[allow(missing_docs, non_camel_case_types, non_snake_case)]
#[allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks)]
#[allow(clippy::too_many_arguments, clippy::type_complexity)]
mod bindings;

pub use bindings::*;
