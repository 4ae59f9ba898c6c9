//! Needleman–Wunsch: the table of best scores for aligning two sequences, filled in a wavefront.
//!
//! A port of `src/nw-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), by Zheming Jin, under the
//! BSD 3-Clause licence. Its two arguments are `--size` and `--penalty`. It scores pairs of letters
//! by BLOSUM62, where this program has a random table.
#![forbid(unsafe_code)]

mod wavefront;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use usm::prelude::*;
use usm_examples::{check, count, length, mean, random, report, time, within};

use wavefront::TILE;

const LETTERS: usize = 10;

/// Scores the alignment of two random sequences.
#[derive(Parser)]
struct Options {
    /// Letters in each sequence: a multiple of 16
    #[arg(long, default_value_t = 128, value_parser = within(1..=1 << 16))]
    size: usize,
    /// The cost of a gap
    #[arg(long, default_value_t = 10, value_parser = within(0..=10_000))]
    penalty: usize,
    /// Times to fill the table
    #[arg(long, default_value_t = 1, value_parser = count())]
    repeat: usize,
}

/// What pairing each letter of one random sequence with each letter of another earns.
fn random_rewards(size: usize) -> Vec<i32> {
    let by_letters = random(1, LETTERS * LETTERS, |rng| rng.i32(-4..=9));
    let [down, across] = [2, 3].map(|seed| random(seed, size, |rng| rng.usize(..LETTERS)));
    let rows = down.iter().map(|letter| &by_letters[letter * LETTERS..]);
    rows.flat_map(|row| across.iter().map(|&letter| row[letter])).collect()
}

/// A table with only its first row and column, which align a prefix with nothing.
fn edges(side: usize, penalty: i32) -> Vec<i32> {
    let mut scores = vec![0; side * side];
    for gaps in 0..side {
        scores[gaps] = -penalty * gaps as i32;
        scores[gaps * side] = scores[gaps];
    }
    scores
}

fn fill_plainly(size: usize, penalty: i32, rewards: &[i32], scores: &mut [i32]) {
    let side = size + 1;
    for y in 0..size {
        for x in 0..size {
            let corner = y * side + x;
            let with_gap = scores[corner + 1].max(scores[corner + side]) - penalty;
            scores[corner + side + 1] = with_gap.max(scores[corner] + rewards[y * size + x]);
        }
    }
}

fn port(Options { size, penalty, repeat }: Options, device: &Device) -> Result<()> {
    ensure!(size.is_multiple_of(TILE), "--size has to be a multiple of {TILE}, and {size} is not");
    let (q, penalty) = (Queue::new(device)?, penalty as i32);
    let mut scores = DeviceArray::zeroed(&q, length::<i32>(device, &[size + 1, size + 1])?)?;
    let (rewards, mut table) = (random_rewards(size), edges(size + 1, penalty));
    let device_rewards = DeviceArray::from_slice(&q, &rewards)?;

    let elapsed = mean(repeat, || {
        q.upload(&table, &mut scores)?;
        time(&q, || wavefront::fill(&q, size, penalty, &device_rewards, &mut scores))
    })?;
    report("all diagonals", elapsed)?;

    fill_plainly(size, penalty, &rewards, &mut table);
    check::equal("the scores", &scores.to_vec()?, table)
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
