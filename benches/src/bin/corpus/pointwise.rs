//! The gates of a long short-term memory cell. The original takes `4 1 4096 4096`, and times the
//! four steps of that sequence together. This is one step.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, close, uniform};

/// The terms of the four gates, for each sequence. The input's biases come before the others.
#[derive(Args)]
struct Terms<'a> {
    input: &'a [f32],
    hidden: &'a [f32],
    biases: &'a [f32],
}

#[function]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// `saved` gets the sum of each gate's terms. The next step reads `hidden`, and the next layer
/// `output`.
#[kernel(fp_contract)]
fn step(
    item: NdItem,
    width: usize,
    terms: Terms<'_>,
    old: &f32,
    new: &mut f32,
    hidden: &mut f32,
    output: &mut f32,
    saved: &[Cell<f32>],
) {
    let [i] = item.global_id();
    let (sequence, unit) = (i / width, i % width);
    let mut sums = [0.0; 4];
    #[expect(clippy::needless_range_loop, reason = "it is written as the original is")]
    for gate in 0..4 {
        let at = (4 * sequence + gate) * width + unit;
        let bias = terms.biases[gate * width + unit] + terms.biases[(gate + 4) * width + unit];
        sums[gate] = terms.input[at] + terms.hidden[at] + bias;
        saved[at].set(sums[gate]);
    }
    let state = sigmoid(sums[1]) * *old + sigmoid(sums[0]) * sums[2].tanh();
    *new = state;
    let shown = sigmoid(sums[3]) * state.tanh();
    *hidden = shown;
    *output = shown;
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, [sequences, width]) = (bench.q, bench.size([4096, 4096], [512, 1024], [7, 50]));
    let len = sequences * width;
    let random = |stream: usize, len: usize| bench.input(len, |i| uniform(4 * i + stream));
    let (x, h, biases) = (random(0, 4 * len)?, random(1, 4 * len)?, random(2, 8 * width)?);
    let (states, old) = random(3, len)?;
    let (mut new, mut saved) = (DeviceArray::zeroed(q, len)?, DeviceArray::zeroed(q, 4 * len)?);
    let (mut hidden, mut output) = (DeviceArray::zeroed(q, len)?, DeviceArray::zeroed(q, len)?);
    let range = NdRange::covering([len], [256]);
    bench.time("step", &mut || {
        let terms = TermsArgs { input: &x.1, hidden: &h.1, biases: &biases.1 };
        q.launch(range, step(width, terms, &old, &mut new, &mut hidden, &mut output, &mut saved))
    })?;

    let sum = |at: usize| {
        let bias = at % (4 * width);
        [x.0[at], h.0[at], biases.0[bias], biases.0[4 * width + bias]].map(f64::from).iter().sum()
    };
    // The new state, and the output.
    let reference = |i: usize| {
        let [admit, retain, candidate, show]: [f64; 4] =
            [0, 1, 2, 3].map(|gate| sum((i / width * 4 + gate) * width + i % width));
        let gated = |value: f64, gate: f64| value / (1.0 + (-gate).exp());
        let state = gated(states[i].into(), retain) + gated(candidate.tanh(), admit);
        (state, gated(state.tanh(), show))
    };
    bench.check(&saved, MANY, |i, value| close(value, sum(i), 1e-6))?;
    bench.check(&new, MANY, |i, value| close(value, reference(i).0, 1e-5))?;
    bench.check(&hidden, MANY, |i, value| close(value, reference(i).1, 1e-5))?;
    bench.check(&output, MANY, |i, value| close(value, reference(i).1, 1e-5))
}
