//! Linear algebra, on arrays of any kind and on any device.
//!
//! A matrix is an array with a [shape](crate::Reshape::grid), stored by rows. Each function submits
//! one command to a queue, or joins a [group](crate::QueueOrGroup), and returns without waiting.
//! The manual's page `docs/blas.md` has the rules.
//!
//! ```
//! use usm::blas;
//! use usm::prelude::*;
//!
//! let q = Queue::new(&Device::best()?)?;
//! let a = DeviceArray::from_slice(&q, &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! let (a, mut gram) = (a.grid([2, 3]), DeviceArray::zeroed(&q, 4)?);
//! blas::gemm(&q, 1.0, &a, &a.transposed(), 0.0, &mut gram.grid_mut([2, 2]))?;
//! assert_eq!(gram.to_vec()?, [14.0, 32.0, 32.0, 77.0]);
//! # Ok::<(), usm::Error>(())
//! ```
//!
//! Shapes that do not match are [`InvalidArgument`](crate::ErrorKind::InvalidArgument), and nothing
//! is submitted. With `beta` zero the output is not read, and with `alpha` zero the factors are not.
//! So a NaN there does not spread.

// Every kernel is generic, so a program compiles only those that it uses.
#![deny(unsafe_code)]

mod element;
mod gemm;
mod gemv;
mod layout;
mod matrix;
mod sparse;
mod vectors;

pub use element::{Element, ProductIn, Real};
pub use gemm::gemm;
pub use gemv::gemv;
pub use matrix::{Matrix, MatrixMut, MatrixView, MatrixViewMut};
pub use sparse::{Csr, spmv};
use usm_runtime::Because;
pub use vectors::{axpy, nrm2, scal};

use crate::{Error, ErrorKind};

/// The error for arguments of `function` that do not fit together.
fn mismatch(function: &str, problem: String) -> Error {
    ErrorKind::InvalidArgument.because(format!("cannot run `{function}`: {problem}"))
}
