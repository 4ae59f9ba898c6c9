//! Times a tree of vectors to the device and back: with a mapper, and with a wait for each vector.
//!
//! Both ways put the vectors end to end in one array, and run one kernel over that. So they differ
//! only in how the data moves. They take turns, and every round of each is checked.
#![forbid(unsafe_code)]

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use usm::mapping::{Environment, Mapper, tofrom};
use usm::prelude::*;
use usm_examples::{check, count, length, say, time, within};

/// Times a tree of vectors to the device and back, with one wait and with one for each vector.
#[derive(Parser)]
struct Options {
    /// Vectors in the tree
    #[arg(long, default_value_t = 10_000, value_parser = count())]
    vectors: usize,
    /// Children of each inner node
    #[arg(long, default_value_t = 4, value_parser = within(2..=u32::MAX.into()))]
    children: usize,
    /// Elements in each vector
    #[arg(long, default_value_t = 16, value_parser = count())]
    length: usize,
    /// Timed rounds of each way
    #[arg(long, default_value_t = 11, value_parser = count())]
    repeat: usize,
}

#[derive(Mapper)]
struct Node {
    values: Vec<u32>,
    children: Vec<Node>,
}

impl Node {
    /// The subtree under one node of a complete tree. No two elements of that are equal.
    fn new(number: usize, options: &Options) -> Self {
        let &Options { vectors, children, length, .. } = options;
        let numbers = (number * children + 1..vectors).take(children);
        Self {
            values: (number * length..).take(length).map(|value| value as u32).collect(),
            children: numbers.map(|child| Self::new(child, options)).collect(),
        }
    }

    fn vectors(&mut self) -> Vec<&mut [u32]> {
        let (mut ahead, mut found) = (vec![self], Vec::new());
        while let Some(Self { values, children }) = ahead.pop() {
            found.push(&mut values[..]);
            ahead.extend(children);
        }
        found
    }
}

#[kernel]
fn scramble(value: &mut u32) {
    *value = value.wrapping_mul(3).wrapping_add(1);
}

fn with_a_mapper(q: &Queue, tree: &mut Node) -> usm::Result<()> {
    Environment::new(q).region(tofrom(tree), |env, tree| {
        let mut all = env.flat_mut::<u32>(tree)?;
        q.launch(all.len(), scramble(&mut all)).map(drop)
    })
}

/// Only the downloads wait, so there is one wait for each vector and not two.
fn one_by_one(q: &Queue, tree: &mut Node) -> usm::Result<()> {
    let vectors = tree.vectors();
    let mut all = DeviceArray::zeroed(q, vectors.iter().map(|vector| vector.len()).sum())?;
    let mut start = 0;
    for vector in &vectors {
        q.upload(vector, &mut all.slice_mut(start..start + vector.len()))?;
        start += vector.len();
    }
    q.launch(all.len(), scramble(&mut all))?;
    start = 0;
    for vector in vectors {
        q.download(&all.slice(start..start + vector.len()), vector)?;
        start += vector.len();
    }
    Ok(())
}

/// Times one way on a new tree, and checks the result.
fn round(
    q: &Queue,
    options: &Options,
    way: fn(&Queue, &mut Node) -> usm::Result<()>,
) -> Result<Duration> {
    let mut tree = Node::new(0, options);
    let before = tree.vectors().concat();
    let elapsed = time(q, || way(q, &mut tree))?;
    let expected = before.iter().map(|value| value.wrapping_mul(3).wrapping_add(1));
    check::equal("the tree", &tree.vectors().concat(), expected)?;
    Ok(elapsed)
}

/// Prints the median, the least and the greatest.
fn summarise(label: &str, unit: &str, samples: impl Iterator<Item = f64>) -> Result<()> {
    let mut samples: Vec<f64> = samples.collect();
    samples.sort_by(f64::total_cmp);
    let last = samples.len() - 1;
    let median = samples[last / 2].midpoint(samples[last.div_ceil(2)]);
    say(format!("{label}: {median:.2} {unit} (from {:.2} to {:.2})", samples[0], samples[last]))
}

fn compare(options: Options, device: &Device) -> Result<()> {
    length::<u32>(device, &[options.vectors, options.length])?;
    let q = Queue::new(device)?;
    let both = || Ok([round(&q, &options, with_a_mapper)?, round(&q, &options, one_by_one)?]);
    // The first round compiles the kernel, and fills the pools.
    both()?;
    let rounds = (0..options.repeat).map(|_| both()).collect::<Result<Vec<_>>>()?;

    let Options { vectors, length, repeat, .. } = options;
    say(format!("{vectors} vectors of {length} elements; medians of {repeat} rounds"))?;
    let milliseconds = |way: usize| rounds.iter().map(move |times| times[way].as_secs_f64() * 1e3);
    summarise("with a mapper", "ms", milliseconds(0))?;
    summarise("with a wait for each vector", "ms", milliseconds(1))?;
    summarise("ratio", "times", rounds.iter().map(|[mapped, each]| each.div_duration_f64(*mapped)))
}

fn main() -> ExitCode {
    usm_examples::run(compare)
}
