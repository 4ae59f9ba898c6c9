//! Kernels with every check in place. Inputs are small whole numbers, so results are exact.

use usm::prelude::*;
use usm_benches::sample::{RUNS, Samples, sample, verified};

use crate::{noise, queue};

/// The launches in a sample, which one wait follows.
const BATCH: usize = 10;

const TILE: usize = 16;

#[function]
fn entry(index: usize) -> f32 {
    (noise(index) >> 29) as f32
}

#[kernel]
fn generate(item: Item, first: usize, value: &mut f32) {
    *value = entry(first + item.id()[0]);
}

pub(crate) fn input(q: &Queue, first: usize, len: usize) -> usm::Result<DeviceArray<f32>> {
    let mut array = DeviceArray::zeroed(q, len)?;
    q.launch(len, generate(first, &mut array)).map(|_| array)
}

pub(crate) fn launches(q: &Queue, mut launch: impl FnMut() -> usm::Result<Event>) -> Samples {
    sample(BATCH, || (0..BATCH).try_for_each(|_| launch().map(drop)).and(q.wait()))
}

#[kernel]
fn scale_and_add(scalar: f32, b: &f32, c: &f32, a: &mut f32) {
    *a = *b + scalar * *c;
}

pub(crate) fn triad() -> Samples {
    let q = queue()?;
    let len = if q.device().kind() == DeviceKind::Gpu { 1 << 28 } else { 1 << 25 };
    let (b, c, mut a) = (input(&q, 0, len)?, input(&q, 1, len)?, DeviceArray::zeroed(&q, len)?);
    let samples = launches(&q, || q.launch(len, scale_and_add(3.0, &b, &c, &mut a)))?;
    verified(samples, (0..).zip(a.to_vec()?).all(|(i, a)| a == entry(i) + 3.0 * entry(i + 1)))
}

#[kernel]
fn successor(value: &f32, next: &mut f32) {
    *next = *value + 1.0;
}

/// Each step goes through 64 MiB of scratch memory.
pub(crate) fn steps<const TEMPORARY: bool>() -> Samples {
    const LEN: usize = 1 << 24;
    let q = queue()?;
    let (mut a, mut kept) = (input(&q, 0, LEN)?, DeviceArray::zeroed(&q, LEN)?);
    let samples = launches(&q, || {
        let mut temporary = TEMPORARY.then(|| DeviceArray::zeroed(&q, LEN)).transpose()?;
        let scratch = temporary.as_mut().unwrap_or(&mut kept);
        q.launch(LEN, successor(&a, scratch))?;
        q.launch(LEN, successor(scratch, &mut a))
    })?;
    verified(
        samples,
        (0..).zip(a.to_vec()?).all(|(i, a)| a == entry(i) + (2 * RUNS * BATCH) as f32),
    )
}

#[function]
fn horner(x: f32) -> f32 {
    let mut sum = 0.0f32;
    for power in 0..32 {
        sum = sum.mul_add(0.125 * x, power as f32);
    }
    sum
}

#[kernel]
fn evaluate(x: &f32, y: &mut f32) {
    *y = horner(horner(horner(*x) / 64.0) / 64.0);
}

/// A hundred multiplications for each element.
pub(crate) fn polynomial() -> Samples {
    const LEN: usize = 1 << 22;
    let q = queue()?;
    let (x, mut y) = (input(&q, 0, LEN)?, DeviceArray::zeroed(&q, LEN)?);
    let samples = launches(&q, || q.launch(LEN, evaluate(&x, &mut y)))?;
    let table = [0, 1, 2, 3, 4, 5, 6, 7].map(|x| horner(horner(horner(x as f32) / 64.0) / 64.0));
    verified(samples, (0..).zip(y.to_vec()?).all(|(i, y)| y == table[entry(i) as usize]))
}

#[kernel]
async fn multiply(item: NdItem<2>, n: usize, a: &[f32], b: &[f32], c: &mut f32) {
    let ([row, column], [y, x]) = (item.global_id(), item.local_id());
    let (left, right) = (local![f32; TILE * TILE], local![f32; TILE * TILE]);
    let mut sum = 0.0;
    for start in (0..n).step_by(TILE) {
        left[y * TILE + x].set(a[row * n + start + x]);
        right[y * TILE + x].set(b[(start + y) * n + column]);
        item.barrier().await;
        for k in 0..TILE {
            sum = left[y * TILE + k].get().mul_add(right[k * TILE + x].get(), sum);
        }
        item.barrier().await;
    }
    *c = sum;
}

pub(crate) fn product() -> Samples {
    product_of(if Device::best()?.kind() == DeviceKind::Gpu { 4096 } else { 1024 })
}

pub(crate) fn product_of(n: usize) -> Samples {
    let q = queue()?;
    let (a, b, mut c) =
        (input(&q, 0, n * n)?, input(&q, 1, n * n)?, DeviceArray::zeroed(&q, n * n)?);
    let range = NdRange::new([n, n], [TILE, TILE]);
    let samples = launches(&q, || q.launch(range, multiply(n, &a, &b, &mut c)))?;
    verified(samples, is_product(&c, [&a, &b], n)?)
}

/// Checks each element of `c`, which has so many columns, by its product with a vector.
pub(crate) fn is_product(
    c: &DeviceArray<f32>,
    [a, b]: [&DeviceArray<f32>; 2],
    columns: usize,
) -> usm::Result<bool> {
    let apply = |matrix: &DeviceArray<f32>, vector: &[f64]| {
        let dot = |row: &[f32]| row.iter().zip(vector).map(|(&m, v)| f64::from(m) * v).sum();
        matrix.to_vec().map(|matrix| Vec::<f64>::from_iter(matrix.chunks(vector.len()).map(dot)))
    };
    let probe = Vec::from_iter((0..columns).map(|i| f64::from(entry(i)) + 1.0));
    Ok(apply(c, &probe)? == apply(a, &apply(b, &probe)?)?)
}

#[kernel]
fn relax(item: Item<2>, old: Grid<'_, f32, 2>, new: &mut f32) {
    let [y, x] = item.id();
    *new = 0.125 * (old[[y - 1, x]] + old[[y + 1, x]] + old[[y, x - 1]] + old[[y, x + 1]])
        + 0.5 * old[[y, x]];
}

pub(crate) fn stencil() -> Samples {
    const N: usize = 8192;
    let (q, shape) = (queue()?, [N, N]);
    let (old, mut new) = (input(&q, 0, N * N)?, DeviceArray::zeroed(&q, N * N)?);
    let samples = launches(&q, || {
        q.launch([1..N - 1, 1..N - 1], relax(&old.grid(shape), &mut new.grid_mut(shape)))
    })?;
    let expected = |i: usize| match [i / N, i % N].iter().all(|at| (1..N - 1).contains(at)) {
        true => {
            0.125 * [i - N, i + N, i - 1, i + 1].map(entry).iter().sum::<f32>() + 0.5 * entry(i)
        }
        false => 0.0,
    };
    verified(samples, (0..).zip(new.to_vec()?).all(|(i, value)| value == expected(i)))
}
