//! The pieces of source that show what a kernel needs. The generator reads this file too.

/// Exact `f32`, in which `f16` is computed too.
pub(crate) const EXACT_F32: &[&str] = &["f32", "f16", "Record"];

/// Arithmetic in `f64`. Every kernel is given rows that hold one, which needs nothing.
pub(crate) const F64: &[&str] = &["f64", "Record"];

/// Atomics on 64-bit values.
pub(crate) const ATOMICS_64: &[&str] = &[".debt.", ".greatest.", ".parity."];

pub(crate) fn shows(source: &str, pieces: &[&str]) -> bool {
    pieces.iter().any(|piece| source.contains(piece))
}
