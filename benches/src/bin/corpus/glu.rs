//! A gated linear unit: one half of a cube gates the other, for a cut across each axis. The
//! original takes `3 512`.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, close, uniform};

/// The input's shape is `[_, 2 * half, inner]`, and the output's is `[_, half, inner]`.
#[kernel]
fn gate(item: NdItem, half: usize, inner: usize, input: &[f32], output: &[Cell<f32>]) {
    let [index] = item.global_id();
    let (i, j, k) = (index / half / inner, index / inner % half, index % inner);
    let value = input[(2 * i * half + j) * inner + k];
    let control = input[(2 * i * half + half + j) * inner + k];
    output[(i * half + j) * inner + k].set(value * (1.0 / (1.0 + (-control).exp())));
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, side) = (bench.q, bench.size(512, 160, 10));
    let (len, half) = (side * side * side / 2, side / 2);
    let (values, input) = bench.input(2 * len, |i| 12.0 * uniform(i) - 6.0)?;
    let range = NdRange::covering([len], [256]);
    for (axis, inner) in [("axis0", side * side), ("axis1", side), ("axis2", 1)] {
        let mut output = DeviceArray::zeroed(q, len)?;
        bench.time(axis, &mut || q.launch(range, gate(half, inner, &input, &mut output)))?;
        let block = half * inner;
        bench.check(&output, MANY, |i, value| {
            let at = i + i / block * block;
            let [x, control] = [values[at], values[at + block]].map(f64::from);
            close(value, x / (1.0 + (-control).exp()), 1e-5)
        })?;
    }
    Ok(())
}
