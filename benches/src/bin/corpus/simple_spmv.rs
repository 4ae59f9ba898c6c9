//! A sparse matrix times a vector, in three ways. The original takes `16777216 10240`, and these are
//! its kernels for blocks of 256.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, close, noise, uniform};

const GROUP: usize = 256;
const LANES: usize = 32;

#[kernel(fp_contract)]
fn dense(item: NdItem, n: usize, matrix: &[f32], x: &[f32], y: &mut f32) {
    let [row] = item.global_id();
    let mut sum = 0.0;
    for column in 0..n {
        if matrix[row * n + column] != 0.0 {
            sum += matrix[row * n + column] * x[column];
        }
    }
    *y = sum;
}

#[kernel(fp_contract)]
fn csr(item: NdItem, starts: &[usize], columns: &[usize], values: &[f32], x: &[f32], y: &mut f32) {
    let [row] = item.global_id();
    let mut sum = 0.0;
    for i in starts[row]..starts[row + 1] {
        sum += values[i] * x[columns[i]];
    }
    *y = sum;
}

/// A sub-group takes a row.
#[kernel(fp_contract)]
async fn vector_csr(
    item: NdItem<2>,
    starts: &[usize],
    columns: &[usize],
    values: &[f32],
    x: &[f32],
    y: &[Cell<f32>],
) {
    let [row, lane] = item.global_id();
    let mut sum = 0.0;
    for i in (starts[row] + lane..starts[row + 1]).step_by(LANES) {
        sum += values[i] * x[columns[i]];
    }
    for level in (0..LANES.ilog2()).rev() {
        sum += item.sub_group().shuffle_down(sum, 1 << level).await;
    }
    if lane == 0 {
        y[row].set(sum);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, n) = (bench.q, bench.size(10_240, 4096, 320));
    let (entries, matrix) =
        bench.input(n * n, |i| if noise(i) % 100 < 16 { 1.0 + uniform(n * n + i) } else { 0.0 })?;
    let (factors, x) = bench.input(n, uniform)?;
    let (mut offsets, mut indices, mut nonzero) = (vec![0], Vec::new(), Vec::new());
    for row in entries.chunks(n) {
        for (column, &value) in row.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            indices.push(column);
            nonzero.push(value);
        }
        offsets.push(indices.len());
    }
    let expected = Vec::from_iter(offsets.windows(2).map(|row| {
        (row[0]..row[1]).map(|i| f64::from(nonzero[i] * factors[indices[i]])).sum::<f64>()
    }));
    let is_right = |row: usize, value: f32| close(value, expected[row], 1e-4);
    let starts = DeviceArray::from_slice(q, &offsets)?;
    let columns = DeviceArray::from_slice(q, &indices)?;
    let values = DeviceArray::from_slice(q, &nonzero)?;
    let (mut y, range) = (DeviceArray::zeroed(q, n)?, NdRange::covering([n], [GROUP]));

    bench.time("dense", &mut || q.launch(range, dense(n, &matrix, &x, &mut y)))?;
    bench.check(&y, MANY, is_right)?;

    q.fill(&mut y, 0.0)?;
    bench.time("csr", &mut || q.launch(range, csr(&starts, &columns, &values, &x, &mut y)))?;
    bench.check(&y, MANY, is_right)?;

    q.fill(&mut y, 0.0)?;
    let range = NdRange::new([n, LANES], [GROUP / LANES, LANES]);
    bench.time("vector_csr", &mut || {
        q.launch(range, vector_csr(&starts, &columns, &values, &x, &mut y))
    })?;
    bench.check(&y, MANY, is_right)
}
