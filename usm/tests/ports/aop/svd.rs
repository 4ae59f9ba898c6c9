//! What one work-item computes for the regression of a time step on 1, `x` and `x²`.

use std::array::from_fn;

use usm::prelude::*;

type Matrix = [[f64; 3]; 3];

/// The `R` of a QR decomposition by Householder's reflections. The matrix has a row for each path,
/// and is known by its first three rows and by the sums of the powers of `x`, from the zeroth up.
#[function]
fn triangle(first: [f64; 3], powers: [f64; 5]) -> Matrix {
    let mut rows = first.map(|x| [1.0, x, x * x]);
    // The dot products of the columns, over the rows below those three.
    let mut rest: Matrix =
        from_fn(|i| from_fn(|j| rows.iter().fold(powers[i + j], |sum, row| sum - row[i] * row[j])));
    for k in 0..3 {
        let (mut below, head) = (rest[k], rows[k][k]);
        for row in &rows[k + 1..] {
            for (product, element) in below.iter_mut().zip(row) {
                *product += row[k] * *element;
            }
        }
        if below[k].abs() < 1e-16 {
            continue;
        }
        let norm = (head * head + below[k]).sqrt();
        let tip = if head <= 0.0 { head - norm } else { -below[k] / (head + norm) };
        let (mut factors, old) = ([0f64; 3], rest);
        for j in k + 1..3 {
            factors[j] = 2.0 * (tip * rows[k][j] + below[j]) / (tip * tip + below[k]);
            rows[k][j] -= factors[j] * tip;
            for row in &mut rows[k + 1..] {
                row[j] -= factors[j] * row[k];
            }
        }
        for i in k + 1..3 {
            rows[i][k] = 0.0;
            for j in k + 1..3 {
                rest[i][j] +=
                    factors[i] * (factors[j] * old[k][k] - old[k][j]) - factors[j] * old[i][k];
            }
        }
        rows[k][k] = norm;
    }
    rows
}

/// The product of `a` and `b`, each transposed if its flag says so.
#[function]
fn product(a: &Matrix, turns_a: bool, b: &Matrix, turns_b: bool) -> Matrix {
    let left = |i: usize, k: usize| if turns_a { a[k][i] } else { a[i][k] };
    let right = |k: usize, j: usize| if turns_b { b[j][k] } else { b[k][j] };
    from_fn(|i| from_fn(|j| (0..3).map(|k| left(i, k) * right(k, j)).sum()))
}

/// The upper halves of `R` and of its pseudo-inverse, which Jacobi's rotations give.
#[function]
pub(super) fn decompose(first: [f64; 3], powers: [f64; 5]) -> [f64; 12] {
    const IDENTITY: Matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

    let r = triangle(first, powers);
    let (mut a, mut v, mut sweeps) = (product(&r, true, &r, false), IDENTITY, 0);
    while Vec3::new(a[0][1], a[0][2], a[1][2]).length() >= 1e-12 && sweeps < 16 {
        for [i, j] in [[0usize, 1], [0, 2], [1, 2]] {
            let mut rotation = IDENTITY;
            if a[i][j] != 0.0 {
                let tau = (a[j][j] - a[i][i]) / (2.0 * a[i][j]);
                let tangent = tau.signum() / (tau.abs() + (1.0 + tau * tau).sqrt());
                let cosine = 1.0 / (1.0 + tangent * tangent).sqrt();
                (rotation[i][i], rotation[i][j]) = (cosine, tangent * cosine);
                (rotation[j][i], rotation[j][j]) = (-tangent * cosine, cosine);
            }
            a = product(&rotation, true, &product(&a, false, &rotation, false), false);
            v = product(&v, false, &rotation, false);
        }
        sweeps += 1;
    }
    let mut inverse = [[0f64; 3]; 3];
    for (k, row) in inverse.iter_mut().enumerate() {
        row[k] = if a[k][k].abs() < 1e-12 { 0.0 } else { 1.0 / a[k][k] };
    }
    let inverse = product(&product(&v, false, &inverse, false), false, &v, true);
    let w = product(&inverse, false, &r, true);
    [
        r[0][0], r[0][1], r[0][2], r[1][1], r[1][2], r[2][2], w[0][0], w[0][1], w[0][2], w[1][1],
        w[1][2], w[2][2],
    ]
}
