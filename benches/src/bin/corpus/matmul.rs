//! The matrix product, with no tiles.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, FEW, noise};

#[kernel(fp_contract)]
fn product(item: NdItem<2>, n: usize, a: &[f32], b: &[f32], c: &mut f32) {
    let [y, x] = item.global_id();
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[y * n + k] * b[k * n + x];
    }
    *c = sum;
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, n) = (bench.q, bench.size(4096, 400, 48));
    // The sums of these are exact.
    let (left, a) = bench.input(n * n, |i| (noise(i) % 8) as f32)?;
    let (right, b) = bench.input(n * n, |i| (noise(n * n + i) % 8) as f32)?;
    let (mut c, range) = (DeviceArray::zeroed(q, n * n)?, NdRange::new([n, n], [16, 16]));
    bench.time("product", &mut || q.launch(range, product(n, &a, &b, &mut c)))?;
    bench.check(&c, FEW, |i, value| {
        value == (0..n).map(|k| left[i / n * n + k] * right[k * n + i % n]).sum::<f32>()
    })
}
