//! Linear algebra, in `f32` alone, since a driver compiles kernels for each type.

use usm::Result;
use usm::blas::{Csr, gemm, gemv, nrm2, spmv};
use usm::prelude::*;

use crate::support::sized;

cases! {
    a_matrix_product_is_exact_with_a_library_and_without,
    dense_and_sparse_rows_agree,
}

/// Small whole numbers, so that every sum is exact.
fn entries(len: usize) -> Vec<f32> {
    (0..len).map(|i| ((i * i + i / 7) % 9) as f32 - 4.0).collect()
}

fn a_matrix_product_is_exact_with_a_library_and_without(q: &Queue) -> Result<()> {
    let [rows, columns, depth] = sized([131, 70, 37], [9, 11, 5]);
    let (a, b) = (entries(depth * rows), entries(depth * (columns + 1)));
    let term =
        |i: usize, k: usize| a[k * rows + i / columns] * b[k * (columns + 1) + 1 + i % columns];
    let expected = Vec::from_iter(
        (0..rows * columns).map(|i| 2.0 * (0..depth).map(|k| term(i, k)).sum::<f32>()),
    );
    let (a, b) = (DeviceArray::from_slice(q, &a)?, SharedArray::from_slice(q, &b)?);
    let (a, b) = (a.grid([depth, rows]).transposed(), b.grid([depth, columns + 1]).block(.., 1..));
    for libraries in [false, true] {
        let q = Queue::builder(q.device()).libraries(libraries).build()?;
        let mut c = DeviceArray::from_slice(&q, &vec![f32::NAN; rows * columns])?;
        gemm(&q, 2.0, &a, &b, 0.0, &mut c.grid_mut([rows, columns]))?;
        assert_eq!(c.to_vec()?, expected);
    }
    Ok(())
}

fn dense_and_sparse_rows_agree(q: &Queue) -> Result<()> {
    let shape @ [rows, width] = [5, 70];
    let (a, x) = (entries(rows * width), entries(width));
    let expected = Vec::from_iter(
        a.chunks(width).map(|row| row.iter().zip(&x).map(|(a, x)| a * x).sum::<f32>()),
    );
    let (values, x) = (&DeviceArray::from_slice(q, &a)?, DeviceArray::from_slice(q, &x)?);
    let mut y = DeviceArray::zeroed(q, rows)?;
    gemv(q, 1.0, &values.grid(shape), &x, 0.0, &mut y)?;
    assert_eq!(y.to_vec()?, expected);

    let starts = &DeviceArray::from_slice(q, &Vec::from_iter((0..=rows).map(|row| row * width)))?;
    let columns = &DeviceArray::from_slice(q, &Vec::from_iter((0..a.len()).map(|i| i % width)))?;
    spmv(q, 3.0, &Csr { shape, starts, columns, values }, &x, -1.0, &mut y)?;
    let (norm, exact) =
        (nrm2(q, &y)?.get()?, 2.0 * expected.iter().map(|y| y * y).sum::<f32>().sqrt());
    assert!((norm - exact).abs() <= 1e-6 * exact, "{norm} for {exact}");
    Ok(())
}
