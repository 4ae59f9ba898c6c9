//! A bitonic sorting network: one launch for each of its n(n + 1)/2 layers, for 2ⁿ keys.
//!
//! A port of `src/bitonic-sort-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), which is by Intel,
//! under the MIT licence. Its two arguments are `--exponent` and `--seed`.
#![forbid(unsafe_code)]

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use usm::prelude::*;
use usm_examples::{check, count, length, mean, random, report, time, within};

const GROUP: usize = 256;

/// Sorts random integers with a bitonic network.
#[derive(Parser)]
struct Options {
    /// There are 2 to this power keys
    #[arg(long, default_value_t = 11, value_parser = within(0..=30))]
    exponent: usize,
    /// The seed of the keys
    #[arg(long, default_value_t = 2)]
    seed: u64,
    /// Sorts to time
    #[arg(long, default_value_t = 1, value_parser = count())]
    repeat: usize,
}

/// One layer. In each block of `width` keys, the first half is compared with the second. The
/// direction turns round after every `blocks_per_run` blocks.
#[kernel]
fn compare_halves(item: Item, width: u32, blocks_per_run: u32, keys: &[Cell<i32>]) {
    let own = item.id()[0] as u32;
    let (block, half) = (own / width, width / 2);
    if own - block * width < half {
        let ascending = (block / blocks_per_run).is_multiple_of(2);
        let (low, high) = (&keys[own as usize], &keys[(own + half) as usize]);
        let (a, b) = (low.get(), high.get());
        if (ascending && a > b) || (!ascending && a < b) {
            low.set(b);
            high.set(a);
        }
    }
}

/// Each launch writes `keys`, which is all that keeps the layers in order.
fn sort(q: &Queue, keys: &mut DeviceArray<i32>) -> usm::Result<()> {
    let range = NdRange::covering([keys.len()], [GROUP]);
    for run in 1..=keys.len().ilog2() {
        for block in (1..=run).rev() {
            q.launch(range, compare_halves(1 << block, 1 << (run - block), keys))?;
        }
    }
    Ok(())
}

fn port(Options { exponent, seed, repeat }: Options, device: &Device) -> Result<()> {
    let q = Queue::new(device)?;
    let mut input = random(seed, length::<i32>(device, &[1 << exponent])?, |rng| rng.i32(0..1000));
    let mut keys = DeviceArray::zeroed(&q, input.len())?;

    let elapsed = mean(repeat, || {
        q.upload(&input, &mut keys)?;
        time(&q, || sort(&q, &mut keys))
    })?;
    report("sort", elapsed)?;

    input.sort_unstable();
    check::equal("the keys", &keys.to_vec()?, input)
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
