//! The method, on a device.
//!
//! No event appears here: each kernel's signature says what it reads and writes, and that orders
//! the launches. Dot products are reductions into one-element arrays, which the next kernel reads
//! on the device. The host looks at them only to decide when to stop.

use anyhow::{Result, ensure};
use usm::prelude::*;

use crate::matrix::Matrix;

/// The relative residual to reach: |b − A x| / |b|.
const TOLERANCE: f64 = 1e-8;

/// A matrix in compressed sparse rows, as a kernel sees it.
#[derive(Args)]
struct Csr<'a> {
    starts: &'a [u32],
    columns: &'a [u32],
    values: &'a [f64],
}

/// The arrays behind a [`Csr`].
struct DeviceMatrix {
    starts: DeviceArray<u32>,
    columns: DeviceArray<u32>,
    values: DeviceArray<f64>,
}

impl DeviceMatrix {
    fn new(q: &Queue, matrix: &Matrix) -> usm::Result<Self> {
        Ok(Self {
            starts: DeviceArray::from_slice(q, &matrix.proper_indptr())?,
            columns: DeviceArray::from_slice(q, matrix.indices())?,
            values: DeviceArray::from_slice(q, matrix.data())?,
        })
    }

    fn args(&self) -> CsrArgs<'_> {
        CsrArgs { starts: &self.starts, columns: &self.columns, values: &self.values }
    }
}

/// One element of A v.
#[function]
fn row_times(a: Csr<'_>, row: usize, v: &[f64]) -> f64 {
    let mut sum = 0.0;
    for k in a.starts[row] as usize..a.starts[row + 1] as usize {
        sum += a.values[k] * v[a.columns[k] as usize];
    }
    sum
}

/// r = b − A x, and rr = r·r.
#[kernel]
fn residual(item: Item, a: Csr<'_>, x: &[f64], r: &mut f64, mut rr: Sum<'_, f64>) {
    let [row] = item.id();
    *r = 1.0 - row_times(a, row, x);
    rr.add(*r * *r);
}

/// ap = A p, and pap = p·A p.
#[kernel]
fn multiply(item: Item, a: Csr<'_>, p: &[f64], ap: &mut f64, mut pap: Sum<'_, f64>) {
    let [row] = item.id();
    *ap = row_times(a, row, p);
    pap.add(p[row] * *ap);
}

/// Moves x to the lowest point along p, and brings r and r·r up to date.
#[kernel]
fn step(
    rr: &[f64],
    pap: &[f64],
    p: &f64,
    ap: &f64,
    x: &mut f64,
    r: &mut f64,
    mut new_rr: Sum<'_, f64>,
) {
    let alpha = rr[0] / pap[0];
    *x += alpha * *p;
    *r -= alpha * *ap;
    new_rr.add(*r * *r);
}

/// Turns p into the next direction, conjugate to all before it.
#[kernel]
fn turn(rr: &[f64], new_rr: &[f64], r: &f64, p: &mut f64) {
    *p = *r + new_rr[0] / rr[0] * *p;
}

pub(crate) struct Solution {
    pub(crate) x: Vec<f64>,
    pub(crate) iterations: usize,
    /// |b − A x| / |b|, computed from `x` itself.
    pub(crate) residual: f64,
}

/// Solves A x = (1, …, 1) in at most `limit` iterations.
pub(crate) fn solve(q: &Queue, matrix: &Matrix, limit: usize) -> Result<Solution> {
    let n = matrix.rows();
    let a = DeviceMatrix::new(q, matrix)?;
    let vector = || DeviceArray::<f64>::zeroed(q, n);
    let (mut x, mut r, mut p, mut ap) = (vector()?, vector()?, vector()?, vector()?);
    let scalar = || SharedArray::<f64>::zeroed(q, 1);
    let (mut rr, mut new_rr, mut pap) = (scalar()?, scalar()?, scalar()?);
    let relative = |rr: &SharedArray<f64>| rr.read().map(|rr| (rr[0] / n as f64).sqrt());

    // Rounding makes the running residual drift from the true one. So the true one has the last
    // word, and if it is still too large the method starts again from the x that it has.
    let mut iterations = 0;
    loop {
        q.launch(n, residual(a.args(), &x, &mut r, &mut rr))?;
        let mut remaining = relative(&rr)?;
        if remaining <= TOLERANCE {
            return Ok(Solution { x: x.to_vec()?, iterations, residual: remaining });
        }
        q.copy(&r, &mut p)?;

        while remaining > TOLERANCE || remaining.is_nan() {
            ensure!(
                iterations < limit,
                "no convergence in {limit} iterations: the relative residual is {remaining:.2e}; \
                 the matrix is singular or ill-conditioned, or needs a larger --max-iterations"
            );
            q.launch(n, multiply(a.args(), &p, &mut ap, &mut pap))?;
            q.launch(n, step(&rr, &pap, &p, &ap, &mut x, &mut r, &mut new_rr))?;
            q.launch(n, turn(&rr, &new_rr, &r, &mut p))?;
            std::mem::swap(&mut rr, &mut new_rr);
            iterations += 1;

            check_curvature(pap.read()?[0], iterations)?;
            remaining = relative(&rr)?;
        }
    }
}

/// A positive definite matrix has p·A p > 0 in every direction p.
fn check_curvature(pap: f64, iteration: usize) -> Result<()> {
    ensure!(
        pap.is_finite(),
        "the numbers overflowed in iteration {iteration}: the matrix is singular or badly scaled"
    );
    ensure!(
        pap > 0.0,
        "the matrix is not positive definite: iteration {iteration} found p'Ap = {pap:.2e}"
    );
    Ok(())
}
