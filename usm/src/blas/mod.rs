//! Linear algebra: products of matrices and vectors, on every device.
//!
//! The functions have the names that they have in BLAS, and take arrays of any kind. A vector is an
//! array or a slice of one. A matrix is an array that has been given a shape with
//! [`grid`](crate::Reshape::grid), and is stored by rows. This example multiplies a matrix by its
//! own transpose:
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
//! | Function | Computes |
//! |---|---|
//! | [`gemm()`] | `c = alpha * a * b + beta * c`, for matrices or batches of them |
//! | [`gemv()`] | `y = alpha * a * x + beta * y`, for a matrix `a` |
//! | [`spmv`] | the same product, for a sparse matrix `a` |
//! | [`axpy`] | `y = alpha * x + y` |
//! | [`scal`] | `x = alpha * x` |
//! | [`nrm2`] | the Euclidean norm of `x` |
//!
//! Each function submits one command to a queue, or becomes a part of
//! [a group](crate::QueueOrGroup), and returns without waiting. If `beta` is zero, the old values
//! of the output are not read, and if `alpha` is zero, the factors are not read. So a NaN there
//! does not reach the result.
//!
//! The manual's page `docs/blas.md` describes precision, temporaries and the use of cuBLAS.
//!
//! # Errors
//!
//! If a call returns an error, it has submitted nothing. Shapes that do not match are
//! [`InvalidArgument`](crate::ErrorKind::InvalidArgument), and each function says which shapes it
//! needs. Every function may also return
//! [the errors that every algorithm has](crate::algorithms#errors): `InvalidArgument` for an array
//! of another device, `Unsupported` for `f64` on a device without it, and `OutOfMemory` if there is
//! no room for a temporary array.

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
