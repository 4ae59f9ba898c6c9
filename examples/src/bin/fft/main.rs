//! Many Fourier transforms of 512 complex points, there and back.
//!
//! A port of `src/fft-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), by Zheming Jin, under the
//! BSD 3-Clause licence. Its four problem sizes are `--signals` 128, 1024, 12288 and 32768, or twice
//! those with `--float`.
#![forbid(unsafe_code)]

mod transform;

use std::f64::consts::TAU;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use usm::prelude::*;
use usm_examples::check::{self, Tolerance};
use usm_examples::{back_to_back, count, length, random, report};

use transform::{GROUP, POINTS, transform};

/// The signals repeat after so many, so that the slow plain transform can vouch for them all.
const DISTINCT: usize = 3;

/// Computes Fourier transforms of 512 points, and their inverses.
#[derive(Parser)]
struct Options {
    /// Signals to transform
    #[arg(long, default_value_t = 8, value_parser = count())]
    signals: usize,
    /// Pairs of a transform and an inverse to time
    #[arg(long, default_value_t = 2, value_parser = count())]
    repeat: usize,
    /// Use f32, and not f64
    #[arg(long)]
    float: bool,
}

/// The definition: each frequency is a sum over all points.
fn plain_transform(signal: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let roots: Vec<_> = (0..POINTS).map(|k| (-TAU * k as f64 / POINTS as f64).sin_cos()).collect();
    let frequency = |k: usize| {
        signal.iter().enumerate().fold([0.0; 2], |sum, (j, [re, im])| {
            let (sin, cos) = roots[j * k % POINTS];
            [sum[0] + re * cos - im * sin, sum[1] + re * sin + im * cos]
        })
    };
    (0..POINTS).map(frequency).collect()
}

/// Compares `found` with as many repeats of `expected` as it takes.
fn compare<T: Float>(
    what: &str,
    found: &DeviceArray<Vec2<T>>,
    expected: &[[f64; 2]],
    tolerance: f64,
) -> Result<()> {
    let parts = found.cast::<T>()?.to_vec()?;
    let expected = expected.as_flattened().iter().copied().cycle().take(parts.len());
    check::close(what, &parts, expected, Tolerance::absolute(tolerance))
}

fn measure<T: Float>(q: &Queue, Options { signals, repeat, .. }: Options) -> Result<()> {
    let len = length::<Vec2<T>>(q.device(), &[signals, POINTS])?;
    let part = |rng: &mut fastrand::Rng| f64::from(2.0 * rng.f32() - 1.0);
    let input = random(1, DISTINCT * POINTS, |rng| [part(rng), part(rng)]);
    let points = input.iter().cycle().take(len).map(|point| Vec2::from_array(point.map(T::cast)));
    let mut data = DeviceArray::from_slice(q, &points.collect::<Vec<_>>())?;

    // The points are of about 1, and the frequencies of about the square root of their number.
    let rounding = 64.0 * f64::cast(T::EPSILON);
    let range = NdRange::new([signals * GROUP], [GROUP]);
    q.launch(range, transform::<T, false>(&mut data))?;
    let spectra: Vec<_> = input.chunks(POINTS).flat_map(plain_transform).collect();
    compare("the spectra", &data, &spectra, rounding * (POINTS as f64).sqrt())?;
    q.launch(range, transform::<T, true>(&mut data))?;
    compare("the inverses", &data, &input, rounding)?;

    let elapsed = back_to_back(q, repeat, || {
        q.launch(range, transform::<T, false>(&mut data))?;
        q.launch(range, transform::<T, true>(&mut data))
    })?;
    report("a transform and an inverse", elapsed)?;
    compare("the last inverses", &data, &input, rounding * (repeat + 2) as f64)
}

fn port(options: Options, device: &Device) -> Result<()> {
    let q = Queue::new(device)?;
    if options.float { measure::<f32>(&q, options) } else { measure::<f64>(&q, options) }
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
