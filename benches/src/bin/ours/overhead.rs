//! What a command costs, with kernels that do next to nothing.

use std::time::Instant;

use usm::prelude::*;
use usm_benches::sample::{RUNS, Samples, collect, sample, verified};

use crate::{noise, queue, queue_with};

const LEN: usize = 1024;
const LAUNCHES: usize = 10_000;

#[kernel]
fn accumulate(a: &u32, b: &u32, total: &mut u32) {
    *total += *a + *b;
}

#[kernel]
fn through(a: &u32, temporary: &mut u32, total: &mut u32) {
    *temporary = 3 * *a;
    *total += *temporary;
}

/// Each launch adds three to each element of `total`.
struct Arrays {
    q: Queue,
    a: DeviceArray<u32>,
    b: DeviceArray<u32>,
    total: DeviceArray<u32>,
}

impl Arrays {
    fn new() -> usm::Result<Self> {
        Self::on(queue()?)
    }

    fn on(q: Queue) -> usm::Result<Self> {
        let all = |value| DeviceArray::from_slice(&q, &[value; LEN]);
        Ok(Self { a: all(1)?, b: all(2)?, total: all(0)?, q })
    }

    fn launch(&mut self) -> usm::Result<Event> {
        self.q.launch(LEN, accumulate(&self.a, &self.b, &mut self.total))
    }

    /// Samples `steps` calls and one wait. Each call makes so many launches.
    fn measure(
        mut self,
        [steps, each]: [usize; 2],
        step: impl Fn(&mut Self) -> usm::Result<()>,
    ) -> Samples {
        let samples =
            sample(steps, || (0..steps).try_for_each(|_| step(&mut self)).and(self.q.wait()))?;
        verified(samples, self.total.to_vec()? == [(3 * RUNS * steps * each) as u32; LEN])
    }
}

pub(crate) fn launch() -> Samples {
    Arrays::new()?.measure([LAUNCHES, 1], |arrays| arrays.launch().map(drop))
}

pub(crate) fn launch_and_wait<const FUSION: bool>() -> Samples {
    Arrays::on(queue_with(FUSION)?)?.measure([LAUNCHES / 5, 1], |arrays| arrays.launch()?.wait())
}

#[kernel]
fn pass_on(item: Item, from: &[u32], to: &mut u32) {
    *to = from[item.id()[0] ^ 1] + 1;
}

/// Each launch reads other elements of what the one before it wrote.
pub(crate) fn unfusible<const FUSION: bool>() -> Samples {
    let Arrays { q, mut a, mut b, .. } = Arrays::on(queue_with(FUSION)?)?;
    let samples = sample(LAUNCHES, || {
        for _ in 0..LAUNCHES {
            q.launch(LEN, pass_on(&a, &mut b))?;
            std::mem::swap(&mut a, &mut b);
        }
        q.wait()
    })?;
    verified(samples, a.to_vec()? == [(1 + RUNS * LAUNCHES) as u32; LEN])
}

pub(crate) fn temporary() -> Samples {
    Arrays::new()?.measure([LAUNCHES, 1], |Arrays { q, a, total, .. }| {
        let mut temporary = DeviceArray::zeroed(q, LEN)?;
        q.launch(LEN, through(a, &mut temporary, total)).map(drop)
    })
}

pub(crate) fn allocate() -> Samples {
    const ARRAYS: usize = 100_000;
    let q = queue()?;
    let make = || DeviceArray::<u32>::zeroed(&q, LEN).map(std::hint::black_box);
    let samples = sample(ARRAYS, || (0..ARRAYS).try_for_each(|_| make().map(drop)))?;
    verified(samples, make()?.to_vec()? == [0; LEN])
}

pub(crate) fn replay() -> Samples {
    let mut arrays = Arrays::new()?;
    let Arrays { q, a, b, total } = &mut arrays;
    let recording =
        q.record(|group| (0..100).try_for_each(|_| group.launch(LEN, accumulate(a, b, total))))?;
    arrays.measure([200, 100], |_| recording.replay().map(drop))
}

#[kernel]
fn churn(rounds: usize, seed: &u32, out: &mut u32) {
    *out = *seed;
    for _ in 0..rounds {
        *out = noise(*out as usize);
    }
}

/// A sample is the mean of sixteen drops, of arrays that one kernel uses.
pub(crate) fn drop_in_use() -> Samples {
    let q = queue()?;
    let mut out = DeviceArray::zeroed(&q, 1)?;
    let seed = || DeviceArray::from_slice(&q, &[7]);
    let mut rounds = 1 << 20;
    for _ in 0..3 {
        let began = Instant::now();
        q.launch(1, churn(rounds, &seed()?, &mut out))?.wait()?;
        rounds = (rounds as f64 * 0.2 / began.elapsed().as_secs_f64()).min(1e9) as usize;
    }
    let mut were_in_use = true;
    let samples = collect(|| {
        let mut seeds = (0..16).map(|_| seed()).collect::<usm::Result<Vec<_>>>()?;
        let long = seeds[1..].iter().fold(q.command(), |command, seed| command.reads(seed));
        let long = long.launch(1, churn(rounds, &seeds[0], &mut out))?;
        let began = Instant::now();
        seeds.clear();
        let seconds = began.elapsed().as_secs_f64() / 16.0;
        were_in_use &= !long.is_complete();
        long.wait().map(|()| seconds)
    })?;
    verified(
        samples,
        were_in_use && out.to_vec()? == [(0..rounds).fold(7, |n, _| noise(n as usize))],
    )
}
