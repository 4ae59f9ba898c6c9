//! What `usm` kernels are written with.
//!
//! This crate is internal and has no stable API; depend on `usm`.
//!
//! A kernel is used in two ways. [`host`] calls the user's own function in a loop. For every other
//! device, the macros' [`twin`] of the function describes its syntax and types to
//! `usm-compiler`. Both give a meaning to the [`types`] that a kernel names, and `library` gives devices
//! what the host has from `core`. [`maths`] gives them the functions of floats.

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
