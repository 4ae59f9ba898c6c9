//! The gates of a recurrent cell, stored in `f16` and computed in `f32`. The original takes
//! `4194304 8`: it makes inputs for the product of the two, so a wide layer would take minutes.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, close, uniform};

/// The terms of the three gates, for each sequence, and their biases.
#[derive(Args)]
struct Terms<'a> {
    values: &'a [f16],
    biases: &'a [f16],
}

#[function]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// `saved` gets five values for each unit, which training would need.
#[kernel(fp_contract)]
fn forward(
    item: NdItem,
    width: usize,
    input: Terms<'_>,
    hidden: Terms<'_>,
    old: &f16,
    new: &mut f16,
    saved: &[Cell<f16>],
) {
    let [i] = item.global_id();
    let (sequence, unit) = (i / width, i % width);
    let (mut x, mut h) = ([0.0; 3], [0.0; 3]);
    for gate in 0..3 {
        let (at, bias) = ((3 * sequence + gate) * width + unit, gate * width + unit);
        x[gate] = input.values[at].to_f32() + input.biases[bias].to_f32();
        h[gate] = hidden.values[at].to_f32() + hidden.biases[bias].to_f32();
    }
    let (reset, update) = (sigmoid(x[0] + h[0]), sigmoid(x[1] + h[1]));
    let candidate = (x[2] + reset * h[2]).tanh();
    *new = f16::from_f32(candidate + update * (old.to_f32() - candidate));

    let first = 5 * sequence * width + unit;
    saved[first].set(f16::from_f32(reset));
    saved[first + width].set(f16::from_f32(update));
    saved[first + 2 * width].set(f16::from_f32(candidate));
    saved[first + 3 * width].set(*old);
    saved[first + 4 * width].set(f16::from_f32(h[2]));
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, len, width) = (bench.q, bench.size(1 << 22, 1 << 19, 400), 8);
    let random = |stream: usize, len: usize| {
        bench.input(len, |i| f16::from_f32(4.0 * uniform(5 * i + stream) - 2.0))
    };
    let (x, x_biases) = (random(0, 3 * len)?, random(1, 3 * width)?);
    let (h, h_biases) = (random(2, 3 * len)?, random(3, 3 * width)?);
    let (state, old) = random(4, len)?;
    let (mut new, mut saved) = (DeviceArray::zeroed(q, len)?, DeviceArray::zeroed(q, 5 * len)?);
    let range = NdRange::covering([len], [256]);
    bench.time("forward", &mut || {
        let input = TermsArgs { values: &x.1, biases: &x_biases.1 };
        let hidden = TermsArgs { values: &h.1, biases: &h_biases.1 };
        q.launch(range, forward(width, input, hidden, &old, &mut new, &mut saved))
    })?;

    // The five saved values, and then the new state.
    let reference = |sequence: usize, unit: usize| {
        let gates = |values: &[f16], biases: &[f16]| {
            [unit, width + unit, 2 * width + unit]
                .map(|at| values[3 * sequence * width + at].to_f64() + biases[at].to_f64())
        };
        let (x, h) = (gates(&x.0, &x_biases.0), gates(&h.0, &h_biases.0));
        let [reset, update] = [0, 1].map(|gate| 1.0 / (1.0 + (-x[gate] - h[gate]).exp()));
        let (candidate, old) = ((x[2] + reset * h[2]).tanh(), state[sequence * width + unit]);
        let new = update * old.to_f64() + (1.0 - update) * candidate;
        [reset, update, candidate, old.to_f64(), h[2], new]
    };
    bench.check(&new, MANY, |i, value| {
        close(value.to_f32(), reference(i / width, i % width)[5], 1e-3)
    })?;
    bench.check(&saved, MANY, |i, value| {
        close(value.to_f32(), reference(i / width / 5, i % width)[i / width % 5], 1e-3)
    })
}
