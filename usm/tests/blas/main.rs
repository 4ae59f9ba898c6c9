//! `usm::blas` against plain Rust, on `Device::best()` with its library and without, and on
//! simulated GPUs.

mod commands;
mod errors;
mod gemm;
mod gemv;
mod sparse;
mod support;
mod vectors;
