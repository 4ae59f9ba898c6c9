//! Adds many short vectors to a few, by way of atomics in local memory. The original takes
//! `10000000 32 8`, and this is its second kernel.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, noise};

const LANES: usize = 32;
const ROWS: usize = 16;
const GROUP: usize = ROWS * LANES;

/// How many vectors a work-group takes.
const SHARE: usize = 8192;

#[kernel]
async fn scatter(
    item: NdItem<2>,
    width: usize,
    targets: &[i32],
    vectors: &[f32],
    partial: &[Cell<f32>],
    sums: &[Cell<f32>],
) {
    let staged = local![i32; GROUP];
    let [row, lane] = item.local_id();
    let own = row * LANES + lane;
    for i in (own..sums.len()).step_by(GROUP) {
        partial[i].set(0.0);
    }
    for offset in (0..SHARE).step_by(GROUP) {
        let first = item.group_id()[1] * SHARE + offset;
        if first + own < targets.len() {
            staged[own].set(targets[first + own]);
        }
        item.barrier().await;
        for start in (0..GROUP).step_by(ROWS) {
            let vector = first + start + row;
            if vector < targets.len() {
                let target = staged[start + row].get() as usize;
                for j in (lane..width).step_by(LANES) {
                    partial[target * width + j].fetch_add(vectors[vector * width + j]);
                }
            }
        }
        item.barrier().await;
    }
    for i in (own..sums.len()).step_by(GROUP) {
        sums[i].fetch_add(partial[i].get());
    }
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, count, bins, width) = (bench.q, bench.size(10_000_000, 500_000, 9000), 32, 8);
    let (indices, targets) = bench.input(count, |i| (noise(i) as usize % bins) as i32)?;
    // The sums of these are exact, in any order.
    let (values, vectors) = bench.input(count * width, |i| (1 + i % 3) as f32)?;
    let mut sums = DeviceArray::zeroed(q, bins * width)?;
    let range = NdRange::new([ROWS, count.div_ceil(SHARE) * LANES], [ROWS, LANES]);
    let launch = |sums: &mut DeviceArray<f32>| {
        q.launch(range, scatter(width, &targets, &vectors, local(bins * width), sums))
    };
    bench.time("scatter", &mut || launch(&mut sums))?;

    q.fill(&mut sums, 0.0)?;
    launch(&mut sums)?;
    let mut expected = vec![0.0; bins * width];
    for (&target, vector) in indices.iter().zip(values.chunks(width)) {
        for (sum, value) in expected[target as usize * width..].iter_mut().zip(vector) {
            *sum += value;
        }
    }
    bench.check(&sums, MANY, |i, value| value == expected[i])
}
