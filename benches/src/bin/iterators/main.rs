//! Times kernels that are written with iterators and closures, each beside its indexed form. It honours
//! `USM_DEVICE`. With `--small` it only checks that both give the same.
#![forbid(unsafe_code)]
#![expect(clippy::needless_range_loop, reason = "the indexed forms are half of the point")]

#[expect(dead_code, reason = "the corpus uses the rest")]
#[path = "../corpus/bench.rs"]
mod bench;

use anyhow::{Result, ensure};
use usm::prelude::*;

use crate::bench::{Bench, noise, uniform};

#[kernel]
fn dot_indexed(item: NdItem, a: &[f32], b: &[f32], out: &mut f32) {
    let mut sum = 0.0;
    for i in (item.global_id()[0]..a.len()).step_by(item.global_size()[0]) {
        sum += a[i] * b[i];
    }
    *out = sum;
}

#[kernel]
fn dot_iterated(item: NdItem, a: &[f32], b: &[f32], out: &mut f32) {
    *out = item.strided(a.len()).map(|i| a[i] * b[i]).sum();
}

#[kernel]
fn rows_indexed(item: NdItem, matrix: &[f32], x: &[f32], out: &mut f32) {
    let mut sum = 0.0;
    for k in 0..x.len() {
        sum += matrix[item.global_id()[0] * x.len() + k] * x[k];
    }
    *out = sum;
}

#[kernel]
fn rows_iterated(item: NdItem, matrix: &[f32], x: &[f32], out: &mut f32) {
    let row = &matrix[item.global_id()[0] * x.len()..][..x.len()];
    *out = row.iter().zip(x).map(|(a, b)| a * b).sum();
}

#[kernel]
fn stencil_indexed(item: NdItem, x: &[f32], weights: &[f32], out: &mut f32) {
    let mut sum = 0.0;
    for k in 0..weights.len() {
        sum += x[item.global_id()[0] + k] * weights[k];
    }
    *out = sum;
}

#[kernel]
fn stencil_iterated(item: NdItem, x: &[f32], weights: &[f32], out: &mut f32) {
    let [i] = item.global_id();
    *out =
        x[i..i + weights.len()].iter().zip(weights).fold(0.0, |sum, (x, weight)| sum + x * weight);
}

#[kernel]
fn scan_indexed(item: NdItem, wanted: &[f32], keys: &[f32], out: &mut f32) {
    let (wanted, mut found) = (wanted[item.global_id()[0]], keys.len());
    for k in 0..keys.len() {
        if keys[k] >= wanted {
            found = k;
            break;
        }
    }
    *out = found as f32;
}

#[kernel]
fn scan_iterated(item: NdItem, wanted: &[f32], keys: &[f32], out: &mut f32) {
    let wanted = wanted[item.global_id()[0]];
    *out = keys.iter().position(|&key| key >= wanted).unwrap_or(keys.len()) as f32;
}

#[kernel]
fn bisect_indexed(item: NdItem, wanted: &[f32], keys: &[f32], out: &mut f32) {
    let (wanted, mut low, mut high) = (wanted[item.global_id()[0]], 0, keys.len());
    while low < high {
        let middle = (low + high) / 2;
        if keys[middle] < wanted { low = middle + 1 } else { high = middle }
    }
    *out = low as f32;
}

#[kernel]
fn bisect_iterated(item: NdItem, wanted: &[f32], keys: &[f32], out: &mut f32) {
    let wanted = wanted[item.global_id()[0]];
    *out = keys.partition_point(|&key| key < wanted) as f32;
}

fn main() -> Result<()> {
    let (q, small) = (
        &Queue::builder(&Device::best()?).fusion(false).build()?,
        std::env::args().any(|each| each == "--small"),
    );
    // Each row has the number of work-items, and the lengths of a random input and of a rising one.
    macro_rules! pairs {
        ($($program:literal $indexed:ident $iterated:ident: $lengths:expr;)*) => {$({
            let bench = Bench { q, program: $program, small };
            let [items, first, second]: [usize; 3] = $lengths(bench.size(1 << 20, 1 << 14, 64));
            let (_, first) = bench.input(first, uniform)?;
            let (_, second) = bench.input(second, |i| (i as f32 + (noise(i) % 2) as f32) / second as f32)?;
            let (mut expected, mut found) = (DeviceArray::zeroed(q, items)?, DeviceArray::zeroed(q, items)?);
            let range = NdRange::new([items], [bench.size(256, 256, 16)]);
            bench.time("indexed", &mut || q.launch(range, $indexed(&first, &second, &mut expected)))?;
            bench.time("iterated", &mut || q.launch(range, $iterated(&first, &second, &mut found)))?;
            ensure!(found.to_vec()? == expected.to_vec()?, "the two forms of {} differ", $program);
        })*};
    }
    pairs! {
        "dot" dot_indexed dot_iterated: |n: usize| [n, 64 * n + 5, 64 * n + 5];
        "rows" rows_indexed rows_iterated: |n: usize| [n, 60 * n, 60];
        "stencil" stencil_indexed stencil_iterated: |n: usize| [32 * n, 32 * n + 10, 11];
        "scan" scan_indexed scan_iterated: |n: usize| [4 * n, 4 * n, 300];
        "bisect" bisect_indexed bisect_iterated: |n: usize| [16 * n, 16 * n, 10_000];
    }
    Ok(())
}
