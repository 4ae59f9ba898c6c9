//! Kernels that do little but call one function of floats. Each work-item adds up 256 of its values.

use usm::prelude::*;
use usm_benches::sample::{Measure, Samples, verified};

use crate::kernels::launches;
use crate::{noise, queue};

const LEN: usize = 1 << 21;
const TERMS: u32 = 256;

pub(crate) const MEASURES: &[Measure] = &[
    ("exp", total::<f32, 0>),
    ("sin", total::<f32, 1>),
    ("ln", total::<f32, 2>),
    ("exp_f64", total::<f64, 0>),
    ("sin_f64", total::<f64, 1>),
    ("ln_f64", total::<f64, 2>),
];

#[function]
fn series<T: Float, const FUNCTION: u8>(mut x: T) -> T {
    let mut sum = T::ZERO;
    for _ in 0..TERMS {
        sum += match FUNCTION {
            0 => x.exp(),
            1 => x.sin(),
            _ => x.ln(),
        };
        x += T::cast(0.03125);
    }
    sum
}

#[kernel]
fn add_up<T: Float, const FUNCTION: u8>(first: &T, sum: &mut T) {
    *sum = series::<T, FUNCTION>(*first);
}

fn total<T: Float, const FUNCTION: u8>() -> Samples {
    let (q, first) = (queue()?, |index| f64::from(1 + (noise(index) >> 22)) / 256.0);
    let firsts = DeviceArray::from_slice(&q, &Vec::from_iter((0..LEN).map(|i| T::cast(first(i)))))?;
    let mut sums = DeviceArray::zeroed(&q, LEN)?;
    let samples = launches(&q, || q.launch(LEN, add_up::<T, FUNCTION>(&firsts, &mut sums)))?;
    let is_right = |(index, sum): (usize, T)| {
        let expected = series::<f64, FUNCTION>(first(index));
        (f64::cast(sum) - expected).abs() <= 1e-4 * expected.abs().max(10.0)
    };
    verified(samples, sums.to_vec()?.into_iter().enumerate().step_by(1021).all(is_right))
}
