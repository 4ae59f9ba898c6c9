//! A sparse matrix times a vector, with the work shared out evenly along a merge path.
//!
//! A port of `DirectProgramming/C++SYCL/SparseLinearAlgebra/merge-spmv` in the oneAPI samples
//! (github.com/oneapi-src/oneAPI-samples), by Intel, under the MIT licence. Its sizes are
//! `--rows 100000 --entries 2000000 --repeat 16`.
#![forbid(unsafe_code)]

mod merge;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use usm::prelude::*;
use usm_examples::check::{self, Tolerance};
use usm_examples::{count, length, mean, random, report, time, within};

use merge::{CsrArgs, multiply};

/// Multiplies a random sparse matrix by a vector.
#[derive(Parser)]
struct Options {
    /// Rows and columns of the matrix
    #[arg(long, default_value_t = 2000, value_parser = within(1..=1 << 30))]
    rows: usize,
    /// Entries in the matrix
    #[arg(long, default_value_t = 20_000, value_parser = within(0..=1 << 30))]
    entries: usize,
    /// Products to time
    #[arg(long, default_value_t = 2, value_parser = count())]
    repeat: usize,
}

/// The row, the column and the value of an entry. Two in one place add up.
type Entry = (u32, u32, u8);

/// The arrays behind a [`merge::Csr`].
struct Matrix {
    ends: SharedArray<u32>,
    columns: SharedArray<u32>,
    values: SharedArray<f32>,
}

impl Matrix {
    fn new(q: &Queue, rows: usize, sorted: &[Entry]) -> Self {
        let end = |row| sorted.partition_point(|entry| entry.0 as usize <= row) as u32;
        Self {
            ends: SharedArray::from_vec(q, (0..rows).map(end).collect()),
            columns: SharedArray::from_vec(q, sorted.iter().map(|entry| entry.1).collect()),
            values: SharedArray::from_vec(q, sorted.iter().map(|entry| entry.2.into()).collect()),
        }
    }

    fn args(&self) -> CsrArgs<'_> {
        CsrArgs { ends: &self.ends, columns: &self.columns, values: &self.values }
    }
}

fn plain_product(entries: &[Entry], x: &[f32]) -> Vec<f64> {
    let mut y = vec![0.0; x.len()];
    for &(row, column, value) in entries {
        y[row as usize] += f64::from(value) * f64::from(x[column as usize]);
    }
    y
}

fn port(Options { rows, entries, repeat }: Options, device: &Device) -> Result<()> {
    ensure!(entries <= rows * rows, "{rows} rows have no room for {entries} --entries");
    length::<f32>(device, &[rows.max(entries)])?;
    let (q, side) = (Queue::new(device)?, rows as u32);

    // With small whole numbers, the order of a row's additions makes no difference.
    let mut entries = random(1, entries, |rng| (rng.u32(..side), rng.u32(..side), rng.u8(1..=100)));
    entries.sort_unstable();
    let a = Matrix::new(&q, rows, &entries);
    let x = SharedArray::from_vec(&q, random(2, rows, |rng| rng.u8(1..=4).into()));
    let mut y = SharedArray::zeroed(&q, rows)?;

    let group = device.max_group_size();
    let mut carries = SharedArray::zeroed(&q, device.compute_units() * group)?;
    let product = || time(&q, || multiply(&q, group, a.args(), &x, &mut y, &mut carries));
    report("product", mean(repeat, product)?)?;

    let expected = plain_product(&entries, &x.read()?);
    check::close("the product", &y.read()?, expected, Tolerance::absolute(1e-6))
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
