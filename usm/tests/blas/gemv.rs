//! Products of a matrix and a vector.

use usm::blas::{Real, gemv};
use usm::prelude::*;

use crate::support::{array, assert_holds, has_f64, queues, whole_numbers};

/// The matrix is all but the first column of its array, or the transpose of that.
fn check<T: Real>(q: &Queue, [rows, columns]: [usize; 2], [alpha, beta]: [f32; 2]) {
    for is_transposed in [false, true] {
        let shape = if is_transposed { [columns, rows + 1] } else { [rows, columns + 1] };
        let [mut a, x, mut y] =
            [shape[0] * shape[1], columns, rows].map(|len| whole_numbers(len % 7, len));
        let at = |y: usize, x: usize| {
            if is_transposed { x * shape[1] + y + 1 } else { y * shape[1] + x + 1 }
        };
        let sum = |row| (0..columns).map(|k| a[at(row, k)] * x[k]).sum::<f32>();
        let expected =
            Vec::from_iter((0..rows).map(|row| T::cast(alpha * sum(row) + beta * y[row])));
        // What must not be read is NaN.
        a.iter_mut()
            .step_by(if alpha == 0.0 { 1 } else { shape[1] })
            .for_each(|own| *own = f32::NAN);
        if beta == 0.0 {
            y.fill(f32::NAN);
        }

        let [a, x, mut y] = [a, x, y].map(|own| array::<T>(q, &own));
        let a = a.grid(shape).block(.., 1..);
        let a = if is_transposed { a.transposed() } else { a };
        gemv(q, T::cast(alpha), &a, &x, T::cast(beta), &mut y).unwrap();
        assert_holds(&y, &expected, (rows, columns, is_transposed, alpha, beta));
    }
}

#[test]
fn rows_of_every_length_are_summed() {
    for q in queues() {
        for columns in [0, 1, 31, 32, 33, 47, 48, 511, 512, 513, 1057] {
            for (rows, scalars) in [
                (0, [1.0, 1.0]),
                (1, [-2.0, 0.0]),
                (67, [0.5, 3.0]),
                (3, [0.0, 0.0]),
                (2, [0.0, 2.0]),
            ] {
                check::<f32>(&q, [rows, columns], scalars);
            }
        }
        check::<f32>(&q, [2, 100_003], [1.0, 0.0]);
        check::<f32>(&q, [5000, 35], [1.0, 1.0]);
        if has_f64(&q) {
            check::<f64>(&q, [37, 1001], [2.0, -1.0]);
        }
    }
}
