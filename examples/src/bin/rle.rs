//! Run-length encoding, for one long run and then for runs of growing lengths.
//!
//! A port of `src/rle-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), which is under the BSD 3-Clause
//! licence and follows a test of NVIDIA's CUB. Its `--n` and `--i` are `--size` and `--repeat`. The
//! original takes three calls of oneDPL and a last step on the host, which are one algorithm here.
#![forbid(unsafe_code)]

use std::iter::repeat_n;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use usm::algorithms::run_length_encode;
use usm::prelude::*;
use usm_examples::{check, count, length, mean, random, report, time};

/// Encodes arrays as the key and the length of each run.
#[derive(Parser)]
struct Options {
    /// The elements of each array
    #[arg(long, default_value_t = 100_000, value_parser = count())]
    size: usize,
    /// Encodings to time
    #[arg(long, default_value_t = 1, value_parser = count())]
    repeat: usize,
}

/// Random lengths of up to `longest`, which add up to `size`.
fn run_lengths(size: usize, longest: usize) -> Vec<usize> {
    let mut left = size;
    let cut = |wanted: usize| {
        let own = wanted.min(left);
        left -= own;
        (own > 0).then_some(own)
    };
    random(1, size, |rng| rng.usize(1..=longest)).into_iter().map_while(cut).collect()
}

/// Makes an array with runs of these lengths, and checks that encoding it gives them back.
fn round_trip(q: &Queue, name: &str, runs: &[usize], repeat: usize) -> Result<()> {
    let input = runs.iter().zip(0i64..).flat_map(|(&len, key)| repeat_n(key, len));
    let input = SharedArray::from_vec(q, input.collect());
    let mut keys = SharedArray::zeroed(q, input.len())?;
    let mut lengths = SharedArray::<usize>::zeroed(q, input.len())?;

    let mut found = 0;
    let elapsed = mean(repeat, || {
        time(q, || {
            run_length_encode(q, &input, &mut keys, &mut lengths)?.get().map(|own| found = own)
        })
    })?;
    report(name, elapsed)?;

    check::equal("the keys", &keys.slice(..found).read()?, 0..runs.len() as i64)?;
    check::equal("the lengths", &lengths.slice(..found).read()?, runs.iter().copied())
}

fn port(Options { size, repeat }: Options, device: &Device) -> Result<()> {
    let (q, size) = (Queue::new(device)?, length::<i64>(device, &[size])?);
    round_trip(&q, "one run", &[size], repeat)?;
    for longest in (0..=16).step_by(4).map(|bits| 1 << bits).filter(|&longest| longest <= size) {
        round_trip(&q, &format!("runs of up to {longest}"), &run_lengths(size, longest), repeat)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
