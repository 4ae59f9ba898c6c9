//! The peers of the algorithms on a CPU, and of a small launch: with `rayon`, and on one thread.
//!
//! They have the inputs of `benches/src/bin/ours/primitives.rs`. Outputs are allocated beforehand, where
//! `rayon` allows that.

use std::convert::Infallible;
use std::hint::black_box;
use std::process::ExitCode;

use rayon::prelude::*;
use usm_peers::sample::{Measure, Samples, collect, sample, serve, time, verified};

/// Long enough for a vector loop to pay.
const CHUNK: usize = 1 << 14;

const BINS: usize = 256;

fn input(power: u32) -> Vec<u32> {
    let noise = |index: u32| {
        let word = index.wrapping_mul(0x9e37_79b1);
        (word ^ (word >> 15)).wrapping_mul(0x85eb_ca6b)
    };
    (0..1 << power).map(noise).collect()
}

fn repeat(power: u32, mut call: impl FnMut()) -> Samples {
    let calls = if power > 20 { 10 } else { 200 };
    sample(calls, || Ok::<_, Infallible>((0..calls).for_each(|_| call())))
}

fn total(values: &[u32]) -> u32 {
    values.iter().fold(0, |sum, &value| sum.wrapping_add(value))
}

fn sum<const POWER: u32, const RAYON: bool>() -> Samples {
    let (values, mut sum) = (input(POWER), 0);
    let samples = repeat(POWER, || {
        let values = black_box(&values);
        sum = black_box(match RAYON {
            true => values.par_chunks(CHUNK).map(total).reduce(|| 0, u32::wrapping_add),
            false => total(values),
        });
    })?;
    verified(samples, sum == values.iter().map(|&value| u64::from(value)).sum::<u64>() as u32)
}

fn scan_from(mut sum: u32, values: &[u32], out: &mut [u32]) {
    for (value, out) in values.iter().zip(out) {
        sum = sum.wrapping_add(*value);
        *out = sum;
    }
}

fn scan<const POWER: u32, const RAYON: bool>() -> Samples {
    let (values, mut out) = (input(POWER), vec![0; 1 << POWER]);
    let samples = repeat(POWER, || {
        let (values, out) = (black_box(&values), black_box(&mut out));
        if !RAYON {
            return scan_from(0, values, out);
        }
        let totals: Vec<u32> = values.par_chunks(CHUNK).map(total).collect();
        let mut starts = vec![0; totals.len() + 1];
        scan_from(0, &totals, &mut starts[1..]);
        let chunks = values.par_chunks(CHUNK).zip(out.par_chunks_mut(CHUNK)).zip(starts);
        chunks.for_each(|((values, out), start)| scan_from(start, values, out));
    })?;
    verified(
        samples,
        out[0] == values[0] && (1..out.len()).all(|i| out[i].wrapping_sub(out[i - 1]) == values[i]),
    )
}

fn is_low(value: &u32) -> bool {
    *value < 1 << 31
}

/// One thread stores every element and moves on only past those that it keeps, so it has no branch to miss.
fn select<const POWER: u32, const RAYON: bool>() -> Samples {
    let (values, mut out, mut count) = (input(POWER), vec![0; 1 << POWER], 0);
    let samples = repeat(POWER, || {
        let (values, out) = (black_box(&values), black_box(&mut out));
        if RAYON {
            out.clear();
            out.par_extend(values.par_iter().copied().filter(is_low));
            count = out.len();
        } else {
            count = values.iter().fold(0, |next, value| {
                out[next] = *value;
                next + usize::from(is_low(value))
            });
        }
    })?;
    verified(samples, out[..count].iter().copied().eq(values.into_iter().filter(is_low)))
}

fn count(mut counts: [u32; BINS], values: &[u32]) -> [u32; BINS] {
    values.iter().for_each(|value| counts[(value >> 24) as usize] += 1);
    counts
}

fn histogram<const POWER: u32, const RAYON: bool>() -> Samples {
    let (values, mut counts) = (input(POWER), [0; BINS]);
    let samples = repeat(POWER, || {
        let (values, add) = (black_box(&values), |a: [u32; BINS], b: [u32; BINS]| {
            std::array::from_fn(|i| a[i] + b[i])
        });
        counts = black_box(match RAYON {
            true => values.par_chunks(CHUNK).fold(|| [0; BINS], count).reduce(|| [0; BINS], add),
            false => count([0; BINS], values),
        });
    })?;
    let expected = |bin| values.iter().filter(|&value| value >> 24 == bin).count() as u32;
    verified(samples, counts.iter().sum::<u32>() == 1 << POWER && counts[7] == expected(7))
}

/// Each call has fresh keys, which are made outside the time.
fn sort<const POWER: u32, const RAYON: bool>() -> Samples {
    let (values, calls) = (input(POWER), if POWER > 20 { 1 } else { 20 });
    let mut all = vec![values.clone(); calls];
    let samples = collect(|| {
        all.iter_mut().for_each(|keys| keys.copy_from_slice(&values));
        let sort = |keys: &mut Vec<u32>| {
            if RAYON { keys.par_sort_unstable() } else { keys.sort_unstable() }
        };
        time(|| Ok::<_, Infallible>(all.iter_mut().for_each(sort)))
            .map(|seconds| seconds / calls as f64)
    })?;
    verified(samples, all[0].is_sorted() && total(&all[0]) == total(&values))
}

/// The kernel of `launch_and_wait`, as a loop.
fn launch_and_wait() -> Samples {
    const CALLS: usize = 100_000;
    let (a, b, mut totals) = (vec![1u32; 1024], vec![2; 1024], vec![0; 1024]);
    let mut call = || {
        let all = black_box(&mut totals).iter_mut().zip(black_box(&a)).zip(black_box(&b));
        all.for_each(|((total, a), b)| *total += a + b);
    };
    let samples = sample(CALLS, || Ok::<_, Infallible>((0..CALLS).for_each(|_| call())))?;
    verified(samples, totals == [(3 * usm_peers::sample::RUNS * CALLS) as u32; 1024])
}

macro_rules! measures {
    ($($work:ident)*: $powers:tt) => { [$(&measures!(@ $work $powers)[..],)*].concat() };
    (@ $work:ident [$($power:literal)*]) => {[$(
        (concat!(stringify!($work), "_", $power, "_alone"), $work::<$power, false> as fn() -> Samples),
        (concat!(stringify!($work), "_", $power), $work::<$power, true>),
    )*]};
}

fn main() -> ExitCode {
    let mut measures: Vec<Measure> = measures!(sum scan select histogram sort: [16 20 24]);
    measures.push(("launch_and_wait", launch_and_wait));
    serve(&measures)
}
