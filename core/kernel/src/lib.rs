//! What `usm` kernels are written with, and the compiler that takes them to a device.
//!
//! This crate is internal and has no stable API; depend on `usm`.
//!
//! A kernel is used in two ways. [`host`] calls the user's own function in a loop. For every other
//! device, the macros' [`twin`] of the function describes its syntax and types; [`translate`] turns
//! that into the [`ir`] and checks it; and [`emit`] writes source for a driver.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("usm needs a 64-bit target: `usize` has the same width in kernels and on the host");

// The twins of complex arithmetic come from `#[function]`, which writes `::usm::` paths.
#[cfg(feature = "num-complex")]
extern crate self as usm;

#[cfg(feature = "num-complex")]
mod complex;
pub mod emit;
pub mod host;
pub mod ir;
pub mod language;
pub mod launch;
mod lower;
pub mod mapper;
#[cfg(feature = "nalgebra")]
mod matrix;
mod passes;
pub mod print;
pub mod twin;

pub use lower::translate;
#[cfg(feature = "num-complex")]
use twin::generated as __private;

/// Why a kernel cannot be translated, in words for its author.
#[derive(Debug, thiserror::Error)]
#[error("{reason} (at {at})")]
pub struct Refusal {
    reason: String,
    at: ir::Line,
    /// Whether the fault is the compiler's own, which the verifier found.
    pub is_defect: bool,
}

impl Refusal {
    fn new(reason: impl Into<String>, at: ir::Line) -> Self {
        Self { reason: reason.into(), at, is_defect: false }
    }
}
