//! Sparse matrices on the host.

use anyhow::{Result, ensure};
use sprs::{CsMatI, TriMatI};

/// Compressed sparse rows, with 32-bit indices.
pub(crate) type Matrix = CsMatI<f64, u32>;

/// How far an entry may be from its mirror image, relative to the diagonal: enough for rounding.
const SYMMETRY_TOLERANCE: f64 = 1e-12;

/// The five-point Laplacian of a square grid, with zeros around it.
pub(crate) fn poisson(side: usize) -> Matrix {
    let n = side * side;
    let mut entries = TriMatI::<f64, u32>::new((n, n));
    for point in 0..n {
        entries.add_triplet(point, point, 4.0);
        let left = (!point.is_multiple_of(side)).then(|| point - 1);
        let above = point.checked_sub(side);
        for neighbour in left.into_iter().chain(above) {
            entries.add_triplet(point, neighbour, -1.0);
            entries.add_triplet(neighbour, point, -1.0);
        }
    }
    entries.to_csr()
}

/// Checks what conjugate gradients need, as far as that can be seen without solving.
pub(crate) fn check(matrix: &Matrix) -> Result<()> {
    let at = |row, column| matrix.get(row, column).copied().unwrap_or(0.0);
    let diagonal: Vec<f64> = (0..matrix.rows()).map(|row| at(row, row)).collect();
    for (&value, (row, column)) in matrix {
        let (row, column) = (row as usize, column as usize);
        let scale = diagonal[row].abs().sqrt() * diagonal[column].abs().sqrt();
        let (mirror, i, j) = (at(column, row), row + 1, column + 1);
        ensure!(
            (value - mirror).abs() <= SYMMETRY_TOLERANCE * scale,
            "the matrix is not symmetric: entry ({i}, {j}) is {value}, but ({j}, {i}) is {mirror}"
        );
    }
    for (i, &value) in (1usize..).zip(&diagonal) {
        ensure!(value > 0.0, "the matrix is not positive definite: entry ({i}, {i}) is {value}");
    }
    Ok(())
}
