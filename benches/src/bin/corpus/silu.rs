//! The activation `x * sigmoid(x)`, and its gradient. The original takes `16 32 256 256`, and these
//! are its two forward kernels and its second backward one, for blocks of 256.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, close, uniform};

const GROUP: usize = 256;

#[function]
fn silu(x: f32) -> f32 {
    x / (1.0 + (-x).exp())
}

#[kernel]
fn forward(x: &f32, out: &mut f32) {
    *out = silu(*x);
}

#[kernel]
fn forward4(x: &Vec4<f32>, out: &mut Vec4<f32>) {
    *out = Vec4::new(silu(x.x), silu(x.y), silu(x.z), silu(x.w));
}

#[kernel(fp_contract)]
fn backward(incoming: &f32, x: &f32, out: &mut f32) {
    let sigmoid = 1.0 / (1.0 + (-*x).exp());
    *out = *incoming * (sigmoid * (1.0 + *x * (1.0 - sigmoid)));
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, len) = (bench.q, bench.size(1 << 25, 1 << 22, 1200));
    let (points, x) = bench.input(len, |i| 2.0 * uniform(i) - 1.0)?;
    let (slopes, incoming) = bench.input(len, |i| 2.0 * uniform(len + i) - 1.0)?;
    let (mut out, range) = (DeviceArray::zeroed(q, len)?, NdRange::covering([len], [GROUP]));
    let exact = |x: f64| x / (1.0 + (-x).exp());
    let is_right = |i: usize, value: f32| close(value, exact(points[i].into()), 1e-5);

    bench.time("forward", &mut || q.launch(range, forward(&x, &mut out)))?;
    bench.check(&out, MANY, is_right)?;

    q.fill(&mut out, 0.0)?;
    let quarter = NdRange::covering([len / 4], [GROUP]);
    bench.time("forward4", &mut || {
        q.launch(quarter, forward4(&x.cast::<Vec4<f32>>()?, &mut out.cast_mut::<Vec4<f32>>()?))
    })?;
    bench.check(&out, MANY, is_right)?;

    bench.time("backward", &mut || q.launch(range, backward(&incoming, &x, &mut out)))?;
    bench.check(&out, MANY, |i, value| {
        let (x, step) = (f64::from(points[i]), 1e-5);
        let slope = (exact(x + step) - exact(x - step)) / (2.0 * step);
        close(value, f64::from(slopes[i]) * slope, 1e-5)
    })
}
