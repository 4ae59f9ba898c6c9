//! What `usm` kernels are written with.
//!
//! This crate is internal and has no stable API; depend on `usm`.
//!
//! A kernel is used in two ways. The host runs the user's own function, as rustc has compiled it.
//! Every other device runs a translation, which `usm-compiler` makes from the function's *twin*: a
//! description of its syntax and types, which the macros write beside it.
//!
//! | Module | Has |
//! |---|---|
//! | [`types`] | the types and traits that kernels name, which `usm` exports |
//! | [`launch`], [`chain`] | what the runtime knows of a kernel, of a launch, and of fused launches |
//! | [`host`] | the code that runs kernels on the host |
//! | [`twin`] | what twins are written with |
//! | `library` | what stands in for `core` on a device |
//! | [`maths`] | the functions of floats, such as `exp` and `sin`, for devices |
//! | `complex`, `glam`, `matrix` | the types of `num-complex`, `glam` and `nalgebra`, behind features |
//! | [`mapper`] | the trait that lists the plain data of a structure, for `usm::mapping` |

#[cfg(not(target_pointer_width = "64"))]
compile_error!("usm needs a 64-bit target: `usize` has the same width in kernels and on the host");

// The macros write `::usm::` paths, here as in a user's crate.
extern crate self as usm;

pub mod chain;
#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "glam")]
mod glam;
pub mod host;
pub mod launch;
mod library;
pub mod mapper;
pub mod maths;
#[cfg(feature = "nalgebra")]
mod matrix;
pub mod twin;
pub mod types;

use twin::generated as __private;
