//! The peer for the host back end: loops over slices, built for the processor at hand.

use std::convert::Infallible;
use std::process::ExitCode;

use rayon::prelude::*;
use usm_peers::sample::{Samples, sample, serve, verified};

const BATCH: usize = 10;

/// Long enough for a vector loop to pay.
const CHUNK: usize = 1 << 14;

fn entry(index: usize) -> f32 {
    let word = (index as u32).wrapping_mul(0x9e37_79b1);
    ((word ^ (word >> 15)).wrapping_mul(0x85eb_ca6b) >> 29) as f32
}

fn input(first: usize, len: usize) -> Vec<f32> {
    (first..first + len).into_par_iter().map(entry).collect()
}

fn passes(mut pass: impl FnMut()) -> Samples {
    sample(BATCH, || Ok::<_, Infallible>((0..BATCH).for_each(|_| pass())))
}

fn triad() -> Samples {
    const LEN: usize = 1 << 25;
    let (b, c, mut a) = (input(0, LEN), input(1, LEN), vec![0.0; LEN]);
    let samples = passes(|| {
        let scalar = std::hint::black_box(3.0);
        let chunks = a.par_chunks_mut(CHUNK).zip(b.par_chunks(CHUNK)).zip(c.par_chunks(CHUNK));
        chunks.for_each(|((a, b), c)| {
            a.iter_mut().zip(b).zip(c).for_each(|((a, b), c)| *a = b + scalar * c);
        });
    })?;
    verified(samples, (0..).zip(a).all(|(i, a)| a == entry(i) + 3.0 * entry(i + 1)))
}

#[inline(always)]
fn horner(x: f32) -> f32 {
    (0..32).fold(0.0, |sum, power| sum.mul_add(0.125 * x, power as f32))
}

#[inline(always)]
fn evaluate(x: f32) -> f32 {
    horner(horner(horner(x) / 64.0) / 64.0)
}

fn polynomial() -> Samples {
    const LEN: usize = 1 << 22;
    let (x, mut y) = (input(0, LEN), vec![0.0; LEN]);
    let samples = passes(|| {
        y.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK)).for_each(|(y, x)| {
            y.iter_mut().zip(x).for_each(|(y, &x)| *y = evaluate(x));
        });
    })?;
    let table = [0, 1, 2, 3, 4, 5, 6, 7].map(|x| evaluate(x as f32));
    verified(samples, (0..).zip(y).all(|(i, y)| y == table[entry(i) as usize]))
}

fn main() -> ExitCode {
    serve(&[("triad", triad), ("polynomial", polynomial)])
}
