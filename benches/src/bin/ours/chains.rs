//! Short kernels one after another, as they come and as one would fuse them by hand.

use std::time::{Duration, Instant};

use usm::Result;
use usm::algorithms::{Scalar, sum};
use usm::prelude::*;
use usm_benches::sample::{Samples, sample, verified};

use crate::{noise, queue_with};

pub(crate) const LARGE: usize = 1 << 26;
pub(crate) const SMALL: usize = 4096;

/// Long enough for a queue to learn a chain, and for its kernel to be compiled.
const WARM_UP: Duration = Duration::from_millis(1500);

#[kernel]
fn scale(by: f32, x: &f32, y: &mut f32) {
    *y = *x * by;
}

#[kernel]
fn shift(by: f32, x: &f32, y: &mut f32) {
    *y = *x + by;
}

#[kernel]
fn square(x: &f32, y: &mut f32) {
    *y = *x * *x;
}

#[kernel]
fn cap(at: f32, x: &f32, y: &mut f32) {
    *y = x.min(at);
}

#[function]
fn formula(x: f32) -> f32 {
    let shifted = x * 2.0 + 1.0;
    (shifted * shifted).min(100.0)
}

#[kernel]
fn all_four(x: &f32, y: &mut f32) {
    *y = formula(*x);
}

#[kernel]
fn both_and_sum(x: &f32, mut total: Sum<'_, f32>) {
    total.add(*x * 2.0 + 1.0);
}

fn entry(index: usize) -> f32 {
    (noise(index) >> 29) as f32
}

fn input(q: &Queue, len: usize) -> Result<DeviceArray<f32>> {
    DeviceArray::from_slice(q, &Vec::from_iter((0..len).map(entry)))
}

/// Samples a batch of steps and one wait.
fn measure(q: &Queue, len: usize, mut step: impl FnMut() -> Result<()>) -> Samples {
    let (steps, began) = (if len == SMALL { 2500 } else { 10 }, Instant::now());
    let mut batch = || (0..steps).try_for_each(|_| step()).and(q.wait());
    while began.elapsed() < WARM_UP {
        batch()?;
    }
    sample(steps, batch)
}

fn map(
    fusion: bool,
    len: usize,
    step: fn(&Queue, &DeviceArray<f32>, &mut DeviceArray<f32>) -> Result<()>,
) -> Samples {
    let q = queue_with(fusion)?;
    let (x, mut y) = (input(&q, len)?, DeviceArray::zeroed(&q, len)?);
    let samples = measure(&q, len, || step(&q, &x, &mut y))?;
    verified(samples, y.to_vec()?.into_iter().eq((0..len).map(entry).map(formula)))
}

fn four_kernels(q: &Queue, x: &DeviceArray<f32>, y: &mut DeviceArray<f32>) -> Result<()> {
    let (len, new) = (x.len(), || DeviceArray::zeroed(q, x.len()));
    let (mut scaled, mut shifted, mut squared) = (new()?, new()?, new()?);
    q.launch(len, scale(2.0, x, &mut scaled))?;
    q.launch(len, shift(1.0, &scaled, &mut shifted))?;
    q.launch(len, square(&shifted, &mut squared))?;
    q.launch(len, cap(100.0, &squared, y)).map(drop)
}

pub(crate) fn fused<const LEN: usize>() -> Samples {
    map(true, LEN, four_kernels)
}

pub(crate) fn apart() -> Samples {
    map(false, SMALL, four_kernels)
}

pub(crate) fn by_hand() -> Samples {
    map(false, LARGE, |q, x, y| q.launch(x.len(), all_four(x, y)).map(drop))
}

/// The result is the last that `step` has given.
fn total(fusion: bool, step: fn(&Queue, &DeviceArray<f32>) -> Result<DeviceArray<f32>>) -> Samples {
    let q = queue_with(fusion)?;
    let (x, mut last) = (input(&q, LARGE)?, DeviceArray::zeroed(&q, 1)?);
    let samples = measure(&q, LARGE, || step(&q, &x).map(|own| last = own))?;
    let exact: f64 = (0..LARGE).map(|index| f64::from(entry(index) * 2.0 + 1.0)).sum();
    verified(samples, (f64::from(last.to_vec()?[0]) / exact - 1.0).abs() < 1e-5)
}

pub(crate) fn and_sum() -> Samples {
    total(true, |q, x| {
        let (mut scaled, mut shifted) =
            (DeviceArray::zeroed(q, LARGE)?, DeviceArray::zeroed(q, LARGE)?);
        q.launch(LARGE, scale(2.0, x, &mut scaled))?;
        q.launch(LARGE, shift(1.0, &scaled, &mut shifted))?;
        sum(q, &shifted).map(Scalar::into_array)
    })
}

/// The quicker of the two ways to write it: a kernel with a `Sum`, or `transform_reduce`.
pub(crate) fn and_sum_by_hand() -> Samples {
    let with_kernel = total(false, |q, x| {
        let mut total = DeviceArray::zeroed(q, 1)?;
        q.launch(LARGE, both_and_sum(x, &mut total)).map(|_| total)
    })?;
    let with_algorithm = total(false, |q, x| {
        let (add, term) = (closure!(|a: f32, b: f32| a + b), closure!(|x: f32| x * 2.0 + 1.0));
        usm::algorithms::transform_reduce(q, x, 0.0, add, term).map(Scalar::into_array)
    })?;
    let time = |samples: &[f64]| samples.iter().sum::<f64>();
    Ok(if time(&with_kernel) < time(&with_algorithm) { with_kernel } else { with_algorithm })
}
