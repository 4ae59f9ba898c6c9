//! Adds one shared array to another, with and without a prefetch before each launch.
//!
//! A port of `src/prefetch-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), which is by Advanced
//! Micro Devices, under the MIT licence. Its sizes are `--size 67108864 --trials 10`.
//!
//! A launch brings its own shared arrays to the device, so a prefetch only starts that move early.
#![forbid(unsafe_code)]

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use usm::prelude::*;
use usm_examples::{check, count, length, mean, report, time, within};

const GROUP: usize = 256;

/// Adds one shared array to another, with and without prefetching them.
#[derive(Parser)]
struct Options {
    /// Elements in each array
    #[arg(long, default_value_t = 1 << 14, value_parser = count())]
    size: usize,
    /// Launches on each pair of arrays
    #[arg(long, default_value_t = 4, value_parser = within(1..=1_000_000))]
    repeat: usize,
    /// Pairs of arrays, each of which starts on the host
    #[arg(long, default_value_t = 2, value_parser = count())]
    trials: usize,
}

#[kernel]
fn accumulate(step: &f32, total: &mut f32) {
    *total += *step;
}

/// The time of one launch, in a series on arrays that the host has just written.
fn trial(q: &Queue, &Options { size, repeat, .. }: &Options, prefetch: bool) -> Result<Duration> {
    // Whole numbers this small add exactly.
    let step = |i: usize| (1 + i % 7) as f32;
    let (mut steps, mut totals) = (SharedArray::zeroed(q, size)?, SharedArray::zeroed(q, size)?);
    steps.write()?.iter_mut().enumerate().for_each(|(i, value)| *value = step(i));
    totals.write()?.fill(2.0);

    let elapsed = time(q, || {
        for _ in 0..repeat {
            if prefetch {
                q.prefetch(&steps)?;
                q.prefetch(&totals)?;
            }
            q.launch(NdRange::covering([size], [GROUP]), accumulate(&steps, &mut totals))?
                .wait()?;
        }
        Ok(())
    })?;

    check::equal("the totals", &totals.read()?, (0..size).map(|i| 2.0 + repeat as f32 * step(i)))?;
    Ok(elapsed.div_f64(repeat as f64))
}

fn port(options: Options, device: &Device) -> Result<()> {
    length::<f32>(device, &[options.size])?;
    let q = Queue::builder(device).in_order(true).fusion(false).build()?;
    for (label, prefetch) in [("with prefetch", true), ("without prefetch", false)] {
        report(label, mean(options.trials, || trial(&q, &options, prefetch))?)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
