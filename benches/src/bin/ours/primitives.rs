//! The algorithms, on 2²⁸ `u32`. Their temporaries are part of the time.

use usm::algorithms;
use usm::prelude::*;
use usm_benches::sample::{Samples, collect, sample, time, verified};

use crate::{noise, queue};

const LEN: usize = 1 << 28;

/// The calls in a sample, which one wait follows.
const BATCH: usize = 10;

#[kernel]
fn generate(item: Item, value: &mut u32) {
    *value = noise(item.id()[0]);
}

fn input(q: &Queue) -> usm::Result<DeviceArray<u32>> {
    let mut array = DeviceArray::zeroed(q, LEN)?;
    q.launch(LEN, generate(&mut array)).map(|_| array)
}

fn total(values: impl Iterator<Item = u32>) -> u32 {
    values.fold(0, u32::wrapping_add)
}

pub(crate) fn sum() -> Samples {
    let q = queue()?;
    let (array, mut last) = (input(&q)?, None);
    let samples = sample(BATCH, || {
        for _ in 0..BATCH {
            last = Some(algorithms::sum(&q, &array)?);
        }
        q.wait()
    })?;
    verified(samples, last.map(|sum| sum.get()).transpose()? == Some(total((0..LEN).map(noise))))
}

pub(crate) fn scan() -> Samples {
    let (q, add) = (queue()?, closure!(|a: u32, b: u32| a.wrapping_add(b)));
    let (array, mut out) = (input(&q)?, DeviceArray::zeroed(&q, LEN)?);
    let samples = sample(BATCH, || {
        for _ in 0..BATCH {
            algorithms::inclusive_scan(&q, &array, &mut out, add)?;
        }
        q.wait()
    })?;
    let out = out.to_vec()?;
    let is_step = |i: usize| out[i].wrapping_sub(out[i - 1]) == noise(i);
    verified(samples, out[0] == noise(0) && (1..LEN).all(is_step))
}

pub(crate) fn sort() -> Samples {
    let q = queue()?;
    let mut keys = input(&q)?;
    let samples = collect(|| {
        q.launch(LEN, generate(&mut keys))?.wait()?;
        time(|| algorithms::sort(&q, &mut keys)?.wait())
    })?;
    // The keys differ, so a checksum shows that none was lost.
    let (keys, hash) = (keys.to_vec()?, |key: u32| noise(key as usize));
    let is_whole = total(keys.iter().copied().map(hash)) == total((0..LEN).map(noise).map(hash));
    verified(samples, is_whole && keys.is_sorted_by(|a, b| a < b))
}
