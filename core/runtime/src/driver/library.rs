//! Matrix products that a back end hands to a library.

use std::sync::Arc;

use super::{Location, Native};
use crate::support::Result;

/// The type of a matrix's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// IEEE 754's 16 bits.
    F16,
    /// The upper half of an `f32`.
    Bf16,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

/// `c = alpha * a * b + beta * c`, for each of some matrices. Products are summed in `f64` for that
/// format, and otherwise in `f32`. With `beta` zero, `c` is not read.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    /// The number of matrices in `c`. No size is zero.
    pub count: usize,
    /// The rows of `a` and `c`.
    pub rows: usize,
    /// The columns of `b` and `c`.
    pub columns: usize,
    /// The columns of `a`, and the rows of `b`.
    pub depth: usize,
    /// For `a`, `b` and `c`, how many elements it is to the next matrix, row and column. That of a
    /// row or of a column is one, and in `c` the latter. No two elements of a matrix share a place,
    /// nor do any in `c`.
    pub steps: [[usize; 3]; 3],
    /// That of `a` and `b`.
    pub factors: Format,
    /// That of `c`, which is theirs or that of the sums.
    pub result: Format,
    /// It is not zero.
    pub alpha: f64,
    /// Like `alpha`, it is exact in the type of the sums.
    pub beta: f64,
}

/// A back end's way to a library.
pub trait Library {
    /// The name of a command that is one of its products, such as `gemm (cuBLAS)`.
    fn name(&self) -> &'static str;

    /// Whether it computes this product, at no lower precision than that says.
    fn takes(&self, product: &Product) -> bool;

    /// Loads it, and makes what its calls need. That is asked for once for each stream, and mostly
    /// used on that one.
    fn open(&self) -> Result<Arc<Native>>;
}

/// A product, for the library that takes it.
#[derive(Clone, Copy, Debug)]
pub struct Multiply<'a> {
    /// What [`Library::open`] returned.
    pub native: &'a Native,
    /// What to compute.
    pub product: &'a Product,
    /// The first elements of `a`, `b` and `c`.
    pub matrices: [Location; 3],
}
