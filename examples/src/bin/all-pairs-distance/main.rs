//! The Hamming distance between every two instances: the number of attributes in which they differ.
//!
//! A port of `src/all-pairs-distance-sycl` in HeCBench (github.com/zjin-lcf/HeCBench, under the BSD
//! 3-Clause licence), which goes with Payne, Sinnott-Armstrong and Moore's chapter "Exploiting
//! graphics processing units for computational biology and bioinformatics". Its sizes are
//! `--instances 224 --attributes 4096`.
#![forbid(unsafe_code)]

mod kernels;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use usm::prelude::*;
use usm_examples::{check, count, length, mean, random, report, time};

use kernels::{GROUP, with_atomics, with_local_memory, with_reduction};

/// Counts the attributes in which each two instances differ, in three ways.
#[derive(Parser)]
struct Options {
    /// Instances to compare
    #[arg(long, default_value_t = 10, value_parser = count())]
    instances: usize,
    /// Attributes of each: a multiple of 4
    #[arg(long, default_value_t = 1000, value_parser = count())]
    attributes: usize,
    /// Launches of each kernel to time
    #[arg(long, default_value_t = 1, value_parser = count())]
    repeat: usize,
}

fn plain_distances(values: &[u8], attributes: usize) -> Vec<u32> {
    let distance = |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(a, b)| u32::from(a != b)).sum();
    let instances = || values.chunks(attributes);
    instances().flat_map(|a| instances().map(move |b| distance(a, b))).collect()
}

fn port(Options { instances, attributes, repeat }: Options, device: &Device) -> Result<()> {
    ensure!(
        attributes.is_multiple_of(4),
        "--attributes has to be a multiple of 4, and {attributes} is not"
    );
    let q = Queue::new(device)?;
    let mut distances = DeviceArray::zeroed(&q, length::<u32>(device, &[instances, instances])?)?;
    let values = random(1, length::<u8>(device, &[instances, attributes])?, |rng| rng.u8(..3));
    let expected = plain_distances(&values, attributes);

    let bytes = DeviceArray::from_slice(&q, &values)?;
    let fours = bytes.cast::<Vec4<u8>>()?;
    let data = fours.grid([instances, attributes / 4]);
    let range = NdRange::new([instances, instances * GROUP], [1, GROUP]);

    let mut measure = |label, launch: &dyn Fn(&mut DeviceArray<u32>) -> usm::Result<Event>| {
        let elapsed = mean(repeat, || {
            q.fill(&mut distances, 0)?;
            time(&q, || launch(&mut distances))
        })?;
        report(label, elapsed)?;
        check::equal("the distances", &distances.to_vec()?, expected.iter().copied())
    };
    measure("atomics", &|out| q.launch(range, with_atomics(&data, out)))?;
    measure("local memory", &|out| q.launch(range, with_local_memory(&data, out)))?;
    measure("group reduction", &|out| q.launch(range, with_reduction(&data, out)))
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
