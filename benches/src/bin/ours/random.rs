//! A fill of 2²⁸ uniform `f32`.

use usm::prelude::*;
use usm::random::{Rng, fill_uniform};
use usm_benches::sample::{Samples, sample, verified};

use crate::queue;

const LEN: usize = 1 << 28;

/// The fills in a sample, which one wait follows. Each carries on where the last one ended.
const BATCH: usize = 10;

pub(crate) fn uniform() -> Samples {
    let (q, mut rng) = (queue()?, Rng::new(7, 0));
    let (mut array, mut before_last) = (DeviceArray::<f32>::zeroed(&q, LEN)?, rng);
    let samples = sample(BATCH, || {
        for _ in 0..BATCH {
            before_last = rng;
            fill_uniform(&q, &mut rng, &mut array)?;
        }
        q.wait()
    })?;
    verified(samples, array.to_vec()?.iter().all(|&x| x == before_last.uniform::<f32>()))
}
