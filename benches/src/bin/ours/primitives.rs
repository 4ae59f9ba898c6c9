//! The algorithms, on 2^`POWER` `u32`. Their temporaries are part of the time.

use std::time::{Duration, Instant};

use usm::algorithms;
use usm::prelude::*;
use usm_benches::sample::{Measure, Samples, collect, sample, time, verified};

use crate::{noise, queue};

macro_rules! measures {
    ($($power:literal)*) => {&[
        $(
            (concat!("sum_", $power), sum::<$power>),
            (concat!("scan_", $power), scan::<$power>),
            (concat!("select_", $power), select::<$power>),
            (concat!("histogram_", $power), histogram::<$power>),
            (concat!("sort_", $power), sort::<$power, false>),
        )*
        ("sort_by_28", sort::<28, true>),
        ("reduce_by_key_28", reduce_by_key::<28>),
    ]};
}

pub(crate) const MEASURES: &[Measure] = measures!(10 16 20 24 28);

/// All the samples of a small size take less time than the compiler does to specialise its kernels.
const WARM_UP: Duration = Duration::from_millis(600);

const BINS: usize = 256;

/// The calls in a sample, which one wait follows. On the host each has its own, as its peers are plain calls.
const fn batch(power: u32) -> usize {
    if power > 20 { 10 } else { 200 }
}

fn settle(q: &Queue) -> usm::Result<()> {
    if q.device().backend() == "host" { q.wait() } else { Ok(()) }
}

/// Runs of about eight equal keys.
#[function]
fn key(index: usize) -> u32 {
    ((index + noise(index / 8) as usize % 8) / 8) as u32
}

#[kernel]
fn generate(item: Item, are_keys: bool, value: &mut u32) {
    let [index] = item.id();
    *value = if are_keys { key(index) } else { noise(index) };
}

fn input(q: &Queue, len: usize, are_keys: bool) -> usm::Result<DeviceArray<u32>> {
    let mut array = DeviceArray::zeroed(q, len)?;
    q.launch(len, generate(are_keys, &mut array)).map(|_| array)
}

fn total(values: impl Iterator<Item = u32>) -> u32 {
    values.fold(0, u32::wrapping_add)
}

/// The samples of a call, and its last result.
fn repeat<R>(
    q: &Queue,
    power: u32,
    mut call: impl FnMut() -> usm::Result<R>,
) -> Result<(Vec<f64>, R), Box<dyn std::error::Error>> {
    let mut last = call()?;
    let mut round = || {
        for _ in 0..batch(power) {
            last = call()?;
            settle(q)?;
        }
        q.wait()
    };
    let began = Instant::now();
    while power <= 20 && began.elapsed() < WARM_UP {
        round()?;
    }
    let samples = sample(batch(power), round)?;
    Ok((samples, last))
}

fn sum<const POWER: u32>() -> Samples {
    let (q, len) = (queue()?, 1 << POWER);
    let array = input(&q, len, false)?;
    let (samples, sum) = repeat(&q, POWER, || algorithms::sum(&q, &array))?;
    verified(samples, sum.get()? == total((0..len).map(noise)))
}

fn add() -> impl Closure<(u32, u32), Output = u32> {
    closure!(u32::wrapping_add)
}

fn scan<const POWER: u32>() -> Samples {
    let (q, len) = (queue()?, 1 << POWER);
    let (array, mut out) = (input(&q, len, false)?, DeviceArray::zeroed(&q, len)?);
    let (samples, _) =
        repeat(&q, POWER, || algorithms::inclusive_scan(&q, &array, &mut out, add()))?;
    let out = out.to_vec()?;
    let is_step = |i: usize| out[i].wrapping_sub(out[i - 1]) == noise(i);
    verified(samples, out[0] == noise(0) && (1..len).all(is_step))
}

fn is_low() -> impl Closure<(u32,), Output = bool> {
    closure!(|x: u32| x < 1 << 31)
}

fn top_byte() -> impl Closure<(u32,), Output = usize> {
    closure!(|x: u32| (x >> 24) as usize)
}

/// It keeps half.
fn select<const POWER: u32>() -> Samples {
    let (q, len, is_low) = (queue()?, 1 << POWER, is_low());
    let (array, mut out) = (input(&q, len, false)?, DeviceArray::zeroed(&q, len)?);
    let (samples, count) = repeat(&q, POWER, || algorithms::select(&q, &array, &mut out, is_low))?;
    let kept = out.slice(..count.get()?).to_vec()?;
    verified(samples, kept.into_iter().eq((0..len).map(noise).filter(|&x| is_low.call((x,)))))
}

fn histogram<const POWER: u32>() -> Samples {
    let (q, len, bin) = (queue()?, 1 << POWER, top_byte());
    let (array, mut counts) = (input(&q, len, false)?, DeviceArray::<u32>::zeroed(&q, BINS)?);
    let (samples, _) = repeat(&q, POWER, || algorithms::histogram(&q, &array, &mut counts, bin))?;
    let mut expected = [0; BINS];
    (0..len).for_each(|i| expected[bin.call((noise(i),))] += 1);
    verified(samples, counts.to_vec()? == expected)
}

/// Each call has fresh keys, which are made outside the time.
fn sort<const POWER: u32, const BY: bool>() -> Samples {
    let (q, len, calls) = (queue()?, 1 << POWER, batch(POWER) / 10);
    let mut all = (0..calls).map(|_| input(&q, len, false)).collect::<usm::Result<Vec<_>>>()?;
    let samples = collect(|| {
        all.iter_mut().try_for_each(|keys| q.launch(len, generate(false, keys))?.wait())?;
        let seconds = time(|| {
            for keys in &mut all {
                match BY {
                    true => algorithms::sort_by(&q, keys, closure!(|a: u32, b: u32| a < b))?,
                    false => algorithms::sort(&q, keys)?,
                };
                settle(&q)?;
            }
            q.wait()
        });
        seconds.map(|seconds| seconds / calls as f64)
    })?;
    // The keys differ, so a checksum shows that none was lost.
    let (keys, hash) = (all[calls - 1].to_vec()?, |key: u32| noise(key as usize));
    let is_whole = total(keys.iter().copied().map(hash)) == total((0..len).map(noise).map(hash));
    verified(samples, is_whole && keys.is_sorted_by(|a, b| a < b))
}

fn reduce_by_key<const POWER: u32>() -> Samples {
    let (q, len) = (queue()?, 1 << POWER);
    let (keys, values) = (input(&q, len, true)?, input(&q, len, false)?);
    let (mut names, mut totals) = (DeviceArray::zeroed(&q, len)?, DeviceArray::zeroed(&q, len)?);
    let call = || algorithms::reduce_by_key(&q, &keys, &values, &mut names, &mut totals, add());
    let (samples, count) = repeat(&q, POWER, call)?;
    let mut expected = Vec::<(u32, u32)>::new();
    for i in 0..len {
        match expected.last_mut() {
            Some((name, total)) if *name == key(i) => *total = total.wrapping_add(noise(i)),
            _ => expected.push((key(i), noise(i))),
        }
    }
    let [names, totals] = [names.slice(..count.get()?), totals.slice(..count.get()?)];
    verified(samples, names.to_vec()?.into_iter().zip(totals.to_vec()?).eq(expected))
}
