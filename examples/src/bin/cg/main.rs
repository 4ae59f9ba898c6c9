//! Conjugate gradients: solves A x = (1, …, 1) for a sparse, symmetric, positive definite A.
//!
//! `solver.rs` is the part that uses `usm`; the rest gets a matrix and prints the answer.
#![forbid(unsafe_code)]

mod matrix;
mod matrix_market;
mod solver;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use usm::prelude::*;

/// The points along each side of the default problem's grid.
const POISSON_SIDE: usize = 128;

/// Solves A x = (1, ..., 1) by conjugate gradients, to a relative residual of 1e-8.
///
/// It runs on the best device, or on the one that USM_DEVICE names.
#[derive(Parser)]
#[command(name = "cg")]
struct Options {
    /// A Matrix Market file: coordinate, real or integer, general or symmetric
    /// [default: the Poisson matrix of a 128 x 128 grid]
    file: Option<PathBuf>,
    /// Give up after this many iterations [default: 1000, and 20 more for each row]
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
}

fn run(options: Options) -> Result<()> {
    let matrix = match &options.file {
        Some(path) => matrix_market::read(path).with_context(|| path.display().to_string())?,
        None => matrix::poisson(POISSON_SIDE),
    };
    let limit = options.max_iterations.unwrap_or(1000 + 20 * matrix.rows());
    let queue = Queue::new(&Device::best()?)?;
    let mut out = io::stdout();
    writeln!(
        out,
        "{} rows and {} entries, on {}",
        matrix.rows(),
        matrix.nnz(),
        queue.device().name()
    )?;

    let solver::Solution { x, iterations, time, residual } = solver::solve(&queue, &matrix, limit)?;
    let each = time.as_secs_f64() * 1e6 / iterations.max(1) as f64;
    writeln!(
        out,
        "{iterations} iterations in {time:.2?}, or {each:.2} µs each; relative residual {residual:.2e}"
    )?;
    writeln!(out, "|x| = {}", ten_digits(x.into_iter().fold(0.0, f64::hypot)))?;
    Ok(())
}

/// Ten significant digits, with an exponent only if the number is very large or small.
fn ten_digits(value: f64) -> String {
    let scientific = format!("{value:.9e}");
    match scientific.split_once('e').and_then(|(_, exponent)| exponent.parse::<i32>().ok()) {
        Some(exponent @ -4..=9) => format!("{value:.*}", (9 - exponent) as usize),
        _ => scientific,
    }
}

fn main() -> ExitCode {
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match run(Options::parse()) {
        Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => {
            eprintln!("cg: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
