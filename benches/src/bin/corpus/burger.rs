//! Burgers' equation on a plane, in `f64`. The original takes `8200 8100`. It times only whole
//! steps, so the time here is that of a step's four launches too.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, uniform};

/// The velocity on the edges.
const EDGE: f64 = 1.0;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Model {
    viscosity: f64,
    dt: f64,
    dx: f64,
    dy: f64,
}

/// The next value of one component, `w`, of the velocity `[u, v]` at an inner point.
#[function]
fn advanced(model: Model, w: &[f64], at: usize, nx: usize, u: f64, v: f64) -> f64 {
    let Model { viscosity, dt, dx, dy } = model;
    let (here, left, below) = (w[at], w[at - 1], w[at - nx]);
    here + viscosity * dt / (dx * dx) * (w[at + 1] + left - 2.0 * here)
        + viscosity * dt / (dy * dy) * (w[at + nx] + below - 2.0 * here)
        - dt / dx * u * (here - left)
        - dt / dy * v * (here - below)
}

#[kernel(fp_contract)]
fn advance(
    item: NdItem<2>,
    model: Model,
    nx: usize,
    u: &[f64],
    v: &[f64],
    new_u: &[Cell<f64>],
    new_v: &[Cell<f64>],
) {
    let [y, x] = item.global_id();
    let at = (y + 1) * nx + x + 1;
    new_u[at].set(advanced(model, u, at, nx, u[at], v[at]));
    new_v[at].set(advanced(model, v, at, nx, u[at], v[at]));
}

/// Sets two opposite edges, whose points are `stride` apart. The second starts at `far`.
#[kernel]
fn set_edges(item: NdItem, stride: usize, far: usize, u: &[Cell<f64>], v: &[Cell<f64>]) {
    let at = item.global_id()[0] * stride;
    u[at].set(EDGE);
    v[at].set(EDGE);
    u[far + at].set(EDGE);
    v[far + at].set(EDGE);
}

#[kernel]
fn keep(new_u: &f64, new_v: &f64, u: &mut f64, v: &mut f64) {
    *u = *new_u;
    *v = *new_v;
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, [ny, nx]) = (bench.q, bench.size([8100, 8200], [1026, 2050], [21, 40]));
    let (viscosity, dx, dy) = (0.01, 2.0 / (nx - 1) as f64, 2.0 / (ny - 1) as f64);
    let dt = 0.0009 * dx * dy / viscosity;
    let model = Model { viscosity, dt, dx, dy };
    let random = |stream: usize| bench.input(ny * nx, |i| 1.0 + f64::from(uniform(2 * i + stream)));
    let ((start_u, mut u), (start_v, mut v)) = (random(0)?, random(1)?);
    let mut new_u = DeviceArray::zeroed(q, ny * nx)?;
    let mut new_v = DeviceArray::zeroed(q, ny * nx)?;
    let inner = NdRange::covering([ny - 2, nx - 2], [16, 16]);
    let line = |len: usize| NdRange::covering([len], [256]);
    let mut step = |u: &mut DeviceArray<f64>, v: &mut DeviceArray<f64>| {
        q.launch(inner, advance(model, nx, &*u, &*v, &mut new_u, &mut new_v))?;
        q.launch(line(nx), set_edges(1, (ny - 1) * nx, &mut new_u, &mut new_v))?;
        q.launch(line(ny), set_edges(nx, nx - 1, &mut new_u, &mut new_v))?;
        q.launch(line(ny * nx), keep(&new_u, &new_v, u, v))
    };
    bench.time("step", &mut || step(&mut u, &mut v))?;

    q.upload(&start_u, &mut u)?;
    q.upload(&start_v, &mut v)?;
    step(&mut u, &mut v)?;
    for (output, w) in [(&u, &start_u), (&v, &start_v)] {
        bench.check(output, MANY, |i, value| {
            if [0, nx - 1].contains(&(i % nx)) || [0, ny - 1].contains(&(i / nx)) {
                return value == EDGE;
            }
            let rates = [(1, dx, start_u[i]), (nx, dy, start_v[i])].map(|(stride, h, speed)| {
                let (behind, ahead) = ((w[i] - w[i - stride]) / h, (w[i + stride] - w[i]) / h);
                viscosity * (ahead - behind) / h - speed * behind
            });
            (value - w[i] - dt * (rates[0] + rates[1])).abs() <= 1e-12
        })?;
    }
    Ok(())
}
