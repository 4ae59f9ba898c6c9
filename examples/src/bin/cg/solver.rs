//! The method, on a device.
//!
//! No event appears here: each kernel's signature says what it reads and writes, and that orders
//! the launches. Dot products are reductions into one-element arrays, which the next kernel reads
//! on the device. A round of iterations is recorded once, and the host looks only between its replays.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use usm::prelude::*;

use crate::matrix::Matrix;

/// The relative residual to reach: |b − A x| / |b|.
const TOLERANCE: f64 = 1e-8;

/// The iterations in a round. Once the method has converged, the rest of the round leaves x alone.
const ROUND: usize = 64;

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
    let entries = a.starts[row] as usize..a.starts[row + 1] as usize;
    entries.map(|k| a.values[k] * v[a.columns[k] as usize]).sum()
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

/// Moves x to the lowest point along p, and brings r and r·r up to date, unless r·r is small `enough`.
#[kernel]
#[expect(clippy::too_many_arguments, reason = "they are the method's own")]
fn step(
    enough: f64,
    rr: &[f64],
    pap: &[f64],
    p: &f64,
    ap: &f64,
    x: &mut f64,
    r: &mut f64,
    mut new_rr: Sum<'_, f64>,
) {
    if rr[0] > enough {
        let alpha = rr[0] / pap[0];
        *x += alpha * *p;
        *r -= alpha * *ap;
    }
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
    /// The time of the iterations, without the compilation of their kernels.
    pub(crate) time: Duration,
    /// |b − A x| / |b|, computed from `x` itself.
    pub(crate) residual: f64,
}

/// Solves A x = (1, …, 1) in at most `limit` iterations.
pub(crate) fn solve(q: &Queue, matrix: &Matrix, limit: usize) -> Result<Solution> {
    let n = matrix.rows();
    let a = DeviceMatrix::new(q, matrix)?;
    let vector = || DeviceArray::<f64>::zeroed(q, n);
    let (mut x, mut r, mut p, mut ap) = (vector()?, vector()?, vector()?, vector()?);
    // The dot products of a round: ROUND + 1 values of r·r, and then ROUND values of p·A p.
    // Iteration k reads r·r number k, and writes r·r number k + 1 and p·A p number k.
    let mut scalars = DeviceArray::<f64>::zeroed(q, 2 * ROUND + 1)?;
    let (enough, relative) = (TOLERANCE * TOLERANCE * n as f64, |rr: f64| (rr / n as f64).sqrt());

    let round = q.record(|g| {
        let (mut rr, mut pap) = scalars.split_at_mut(ROUND + 1);
        // A round starts from the last r·r of the round before it.
        let (mut first, rest) = rr.reborrow().split_at_mut(1);
        g.copy(&rest.slice(ROUND - 1..), &mut first)?;
        for k in 0..ROUND {
            let (rr, mut new_rr) = rr.reborrow().slice_mut(k..k + 2).split_at_mut(1);
            let mut pap = pap.reborrow().slice_mut(k..=k);
            g.launch(n, multiply(a.args(), &p, &mut ap, &mut pap))?;
            g.launch(n, step(enough, &rr, &pap, &p, &ap, &mut x, &mut r, &mut new_rr))?;
            g.launch(n, turn(&rr, &new_rr, &r, &mut p))?;
        }
        Ok(())
    })?;

    // Rounding makes the running residual drift from the true one. So the true one has the last
    // word, and if it is still too large the method starts again from the x that it has.
    let (mut iterations, mut time) = (0, Duration::ZERO);
    loop {
        q.launch(n, residual(a.args(), &x, &mut r, &mut scalars.slice_mut(ROUND..=ROUND)))?;
        let mut remaining = scalars.to_vec()?[ROUND];
        if remaining <= enough {
            return Ok(Solution {
                x: x.to_vec()?,
                iterations,
                time,
                residual: relative(remaining),
            });
        }
        q.copy(&r, &mut p)?;

        let began = Instant::now();
        while remaining > enough || remaining.is_nan() {
            round.replay()?;
            let seen = scalars.to_vec()?;
            let (rr, pap) = seen.split_at(ROUND + 1);
            for (&rr, &pap) in rr.iter().zip(pap).take_while(|(rr, _)| **rr > enough || rr.is_nan())
            {
                ensure!(
                    iterations < limit,
                    "no convergence in {limit} iterations: the relative residual is {:.2e}; \
                     the matrix is singular or ill-conditioned, or needs a larger --max-iterations",
                    relative(rr)
                );
                iterations += 1;
                check_curvature(pap, iterations)?;
            }
            remaining = rr[ROUND];
        }
        time += began.elapsed();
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
