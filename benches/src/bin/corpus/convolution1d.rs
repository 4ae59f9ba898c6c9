//! A convolution of a signal, in three ways. The original takes `33554432`, and these are its
//! kernels in `f32` for a mask of 3 and blocks of 256.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, noise};

const GROUP: usize = 256;
const WIDEST_MASK: usize = 10;

#[kernel(fp_contract)]
fn plain(item: NdItem, signal: &[f32], mask: &[f32], out: &mut f32) {
    let ([i], half) = (item.global_id(), mask.len() / 2);
    let mut sum = 0.0;
    for j in 0..mask.len() {
        if i + j >= half && i + j - half < signal.len() {
            sum += signal[i + j - half] * mask[j];
        }
    }
    *out = sum;
}

/// The tile holds the group's samples, and their neighbours on both sides.
#[kernel(fp_contract)]
async fn tiled(item: NdItem, signal: &[f32], mask: &[f32], tile: &[Cell<f32>], out: &mut f32) {
    let ([i], [own], [size]) = (item.global_id(), item.local_id(), item.local_size());
    let half = mask.len() / 2;
    if own + half >= size {
        tile[own + half - size].set(if i < size { 0.0 } else { signal[i - size] });
    }
    tile[half + own].set(signal[i]);
    if own < half {
        tile[half + size + own].set(if i + size < signal.len() { signal[i + size] } else { 0.0 });
    }
    item.barrier().await;
    let mut sum = 0.0;
    for j in 0..mask.len() {
        sum += tile[own + j].get() * mask[j];
    }
    *out = sum;
}

/// The tile holds only the group's samples, and the neighbours are left to the cache.
#[kernel(fp_contract)]
async fn cached(item: NdItem, signal: &[f32], mask: &[f32], tile: &[Cell<f32>], out: &mut f32) {
    let ([i], [own], [size]) = (item.global_id(), item.local_id(), item.local_size());
    tile[own].set(signal[i]);
    item.barrier().await;
    let (first, half) = (item.group_id()[0] * size, mask.len() / 2);
    let mut sum = 0.0;
    for (j, &weight) in mask.iter().enumerate() {
        if i + j >= half && i + j - half < signal.len() {
            let at = i + j - half;
            if at >= first && at < first + size {
                sum += tile[at - first].get() * weight;
            } else {
                sum += signal[at] * weight;
            }
        }
    }
    *out = sum;
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, len) = (bench.q, bench.size(1 << 25, 1 << 21, 4 * GROUP));
    let (samples, signal) = bench.input(len, |i| (noise(i) % 256) as f32)?;
    let (weights, mask) = bench.input(3, |j| (j + 1) as f32)?;
    let (mut out, range) = (DeviceArray::zeroed(q, len)?, NdRange::new([len], [GROUP]));
    let is_right = |i: usize, value: f32| {
        let sample = |j: usize| samples.get((i + j).wrapping_sub(weights.len() / 2));
        value == (0..).zip(&weights).filter_map(|(j, w)| Some(sample(j)? * w)).sum::<f32>()
    };

    bench.time("plain", &mut || q.launch(range, plain(&signal, &mask, &mut out)))?;
    bench.check(&out, MANY, is_right)?;

    q.fill(&mut out, 0.0)?;
    bench.time("tiled", &mut || {
        q.launch(range, tiled(&signal, &mask, local(GROUP + WIDEST_MASK - 1), &mut out))
    })?;
    bench.check(&out, MANY, is_right)?;

    q.fill(&mut out, 0.0)?;
    bench
        .time("cached", &mut || q.launch(range, cached(&signal, &mask, local(GROUP), &mut out)))?;
    bench.check(&out, MANY, is_right)
}
