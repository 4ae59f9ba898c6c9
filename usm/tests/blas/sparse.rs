//! Products of a sparse matrix and a vector.

use usm::blas::{Csr, Real, spmv};
use usm::prelude::*;

use crate::support::{array, assert_fails, assert_holds, has_f64, noise, queues, whole_numbers};

fn indices<I: Int>(q: &Queue, values: &[i64]) -> DeviceArray<I> {
    DeviceArray::from_slice(q, &Vec::from_iter(values.iter().map(|&x| I::cast(x)))).unwrap()
}

/// Rows of those lengths, with columns in no order that may repeat.
fn check<T: Real, I: Int>(q: &Queue, lengths: &[usize], width: usize, [alpha, beta]: [f32; 2]) {
    let (rows, mut starts) = (lengths.len(), vec![0]);
    lengths.iter().for_each(|&len| starts.push(starts[starts.len() - 1] + len as i64));
    let columns = Vec::from_iter((0..starts[rows] as usize).map(|i| (noise(9, i) % width) as i64));
    let [mut values, x, mut y] =
        [columns.len(), width, rows].map(|len| whole_numbers(len % 5, len));
    let term = |entry: i64| values[entry as usize] * x[columns[entry as usize] as usize];
    let sum = |row: usize| (starts[row]..starts[row + 1]).map(term).sum::<f32>();
    let expected = Vec::from_iter((0..rows).map(|row| T::cast(alpha * sum(row) + beta * y[row])));
    for (scalar, unread) in [(alpha, &mut values), (beta, &mut y)] {
        if scalar == 0.0 {
            unread.fill(f32::NAN);
        }
    }

    let [values, x, mut y] = [values, x, y].map(|own| array::<T>(q, &own));
    let [starts, columns] = [starts, columns].map(|own| indices::<I>(q, &own));
    let a = Csr { shape: [rows, width], starts: &starts, columns: &columns, values: &values };
    spmv(q, T::cast(alpha), &a, &x, T::cast(beta), &mut y).unwrap();
    assert_holds(&y, &expected, (&a, alpha, beta));
}

#[test]
fn even_skewed_and_empty_rows_are_summed() {
    for q in queues() {
        for mean in [0, 1, 15, 16, 17, 33, 255, 256, 600] {
            let uneven = Vec::from_iter((0..70).map(|row| noise(1, row) % (2 * mean + 1)));
            check::<f32, i32>(&q, &uneven, 53, [-2.0, 0.0]);
            check::<f32, i32>(&q, &[mean; 3], 1, [0.5, 3.0]);
        }
        check::<f32, i32>(&q, &[0, 5000, 0, 1], 97, [1.0, 1.0]);
        check::<f32, i32>(&q, &[2, 3], 4, [0.0, 2.0]);
        check::<f32, i32>(&q, &[0, 0], 0, [1.0, 0.0]);
        check::<f32, i32>(&q, &[], 3, [1.0, 1.0]);
        if has_f64(&q) {
            check::<f64, u64>(&q, &[27; 40], 40, [2.0, -1.0]);
        }
    }
}

#[test]
fn a_bad_index_is_a_fault() {
    for (q, len) in queues().iter().flat_map(|q| [(q, 4), (q, 100)]) {
        let good = ([0, 2, len], 0);
        let bad_starts = [[0, 2, len + 1], [3, 2, len], [-1, 2, len], [0, i32::MAX.into(), len]];
        let bad_columns = [3, -1, i32::MAX.into()];
        let all =
            bad_starts.map(|own| (own, 0)).into_iter().chain(bad_columns.map(|own| (good.0, own)));
        for (starts, last_column) in all.chain([good]) {
            let mut columns = vec![1; len as usize];
            columns[len as usize - 1] = last_column;
            let a = Csr {
                shape: [2, 3],
                starts: &indices::<i32>(q, &starts),
                columns: &indices(q, &columns),
                values: &array::<f32>(q, &vec![1.0; columns.len()]),
            };
            let mut y = array(q, &[0.0; 2]);
            spmv(q, 1.0, &a, &array(q, &[1.0; 3]), 0.0, &mut y).unwrap();
            if (starts, last_column) == good {
                assert_holds(&y, &[2.0, len as f32 - 2.0], "good indices");
            } else {
                assert_fails(y.to_vec(), ErrorKind::KernelFault, &["sparse_rows"]);
            }
        }
    }
}
