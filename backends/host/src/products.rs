//! Matrix products by the crate `matrixmultiply`, in blocks that threads share out.

use std::sync::Arc;

use usm_runtime::Result;
use usm_runtime::driver::library::{Format, Library, Product};
use usm_runtime::driver::{Location, Native};

use crate::pool;

/// A product of fewer multiplications than this is not worth another thread.
const SHORT: usize = 1 << 20;

/// Blocks for each thread. Each packs its factors anew, so more cost more.
const BLOCKS_PER_THREAD: usize = 2;

/// A block's extents are multiples of this, and so of the crate's own tiles.
const GRAIN: usize = 32;

pub(crate) struct MatrixMultiply;

impl Library for MatrixMultiply {
    fn name(&self) -> &'static str {
        "gemm (matrixmultiply)"
    }

    fn takes(&self, product: &Product) -> bool {
        matches!(product.factors, Format::F32 | Format::F64) && product.result == product.factors
    }

    fn open(&self) -> Result<Arc<Native>> {
        Ok(Arc::new(()))
    }
}

/// The rows and columns of a block of `c`. They are halved until there are enough blocks.
fn block_shape(product: &Product, wanted: usize) -> [usize; 2] {
    let mut block = [product.rows, product.columns];
    loop {
        let blocks =
            product.count * product.rows.div_ceil(block[0]) * product.columns.div_ceil(block[1]);
        let longer = &mut block[usize::from(block[1] > block[0])];
        if blocks >= wanted || *longer <= GRAIN {
            return block;
        }
        *longer = longer.div_ceil(2).next_multiple_of(GRAIN);
    }
}

/// Computes a product that [`MatrixMultiply`] takes.
///
/// # Safety
///
/// As for `Driver::enqueue`, until this returns.
pub(crate) unsafe fn multiply(product: &Product, matrices: [Location; 3]) {
    let &Product { count, rows, columns, depth, steps, alpha, beta, .. } = product;
    let worth = (count * rows * columns).saturating_mul(depth) / SHORT;
    let wanted = worth.clamp(1, pool::threads() * BLOCKS_PER_THREAD);
    let [height, width] = block_shape(product, wanted);
    let (down, across) = (rows.div_ceil(height), columns.div_ceil(width));

    let compute = |block: usize| {
        let matrix = block / (down * across);
        let (row, column) = (block / across % down * height, block % across * width);
        let (m, n) = (height.min(rows - row), width.min(columns - column));
        let corners = [[matrix, row, 0], [matrix, 0, column], [matrix, row, column]];
        let start = |nth: usize| (0..3).map(|axis| corners[nth][axis] * steps[nth][axis]).sum();
        let [[_, ar, ac], [_, br, bc], [_, cr, cc]] = steps.map(|own| own.map(usize::cast_signed));
        macro_rules! call {
            ($gemm:ident, $ty:ty) => {{
                let [a, b, c] = [0, 1, 2].map(|nth| matrices[nth].pointer::<$ty>().add(start(nth)));
                let (alpha, beta) = (alpha as $ty, beta as $ty);
                matrixmultiply::$gemm(m, depth, n, alpha, a, ar, ac, b, br, bc, beta, c, cr, cc)
            }};
        }
        // SAFETY: the caller's promise. The block lies within the matrices, and no other has any of
        // its elements of `c`.
        unsafe {
            if product.factors == Format::F64 { call!(dgemm, f64) } else { call!(sgemm, f32) }
        }
    };
    pool::share(wanted, count * down * across, compute);
}
