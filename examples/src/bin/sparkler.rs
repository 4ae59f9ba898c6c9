//! Compares every two vectors of a set by matrix products, across the ranks of an MPI job.
//!
//! A port of `src/sparkler-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), under the BSD 3-Clause
//! licence, which has it from github.com/wdj/sparkler. Its three arguments are `--vectors`, `--fields`
//! and `--iterations`. It checks a sample of each product, where this program checks every element,
//! and the final hash.
//!
//! Each rank has a share of the vectors. In each step it multiplies that by a later rank's share,
//! which it generates itself. So the ranks only meet at barriers, and add up their results.
#![forbid(unsafe_code)]

use std::ops::Range;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use usm::blas::gemm;
use usm::mpi::World;
use usm::prelude::*;
use usm_examples::{check, count, exit_code, length, report, say, within};

/// Counts the fields that each two vectors have in common, across the ranks of an MPI job.
#[derive(Parser)]
struct Options {
    /// Vectors of all ranks together
    #[arg(long, default_value_t = 50, value_parser = within(2..=u32::MAX.into()))]
    vectors: usize,
    /// Fields of each vector: at most 2^24, so that `f32` counts them exactly
    #[arg(long, default_value_t = 1000, value_parser = within(1..=1 << 24))]
    fields: usize,
    /// Times to compare them all
    #[arg(long, default_value_t = 2, value_parser = count())]
    iterations: usize,
}

/// A vector has a 1 in every field that is a multiple of this, and zeros elsewhere.
#[function]
fn stride(vector: usize) -> usize {
    1 + vector % 499
}

#[kernel]
fn generate(item: Item<2>, first: usize, value: &mut f32) {
    let [row, field] = item.id();
    *value = if field % stride(first + row) == 0 { 1.0 } else { 0.0 };
}

/// The product of two vectors: how many fields are multiples of both strides.
fn in_common(one: usize, other: usize, fields: usize) -> usize {
    let (mut divisor, mut rest) = (stride(one), stride(other));
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    fields.div_ceil(stride(one) * stride(other) / divisor)
}

/// The original's hash of some products, over the pairs of a vector in `left` and one in `right`.
/// Within one share, each pair counts once.
fn hash(left: Range<usize>, right: Range<usize>, product: impl Fn(usize, usize) -> usize) -> u64 {
    let pairs = left.clone().flat_map(|i| right.clone().map(move |j| (i, j)));
    let term = |(i, j)| 1 + (product(i, j) as u64).wrapping_mul((i * j) as u64) % (1 << 40);
    pairs.filter(|(i, j)| left != right || i < j).map(term).fold(0, u64::wrapping_add)
}

/// The matrices of one rank.
struct Matrices {
    /// Of both factors. The original gives each vector two rows, and pads the shares to one length.
    shape: [usize; 2],
    left: DeviceArray<f32>,
    right: DeviceArray<f32>,
    product: DeviceArray<f32>,
}

impl Matrices {
    fn new(q: &Queue, shape: [usize; 2], first: usize) -> Result<Self> {
        let matrix = |shape: [usize; 2]| -> Result<_> {
            Ok(DeviceArray::zeroed(q, length::<f32>(q.device(), &shape)?)?)
        };
        let (mut left, right, product) = (matrix(shape)?, matrix(shape)?, matrix([shape[0]; 2])?);
        q.launch(shape, generate(first, &mut left))?;
        Ok(Self { shape, left, right, product })
    }

    fn multiply(&mut self, q: &Queue) -> usm::Result<Event> {
        let (left, right) = (self.left.grid(self.shape), self.right.grid(self.shape).transposed());
        gemm(q, 1.0, &left, &right, 0.0, &mut self.product.grid_mut([self.shape[0]; 2]))
    }

    /// Checks the product of two shares, and gives its hash.
    fn checked_hash(&self, left: Range<usize>, right: Range<usize>) -> Result<u64> {
        let ([rows, fields], found, i, j) =
            (self.shape, self.product.to_vec()?, left.start, right.start);
        let expected =
            (0..rows * rows).map(|at| in_common(i + at / rows, j + at % rows, fields) as f32);
        check::equal("a product", &found, expected)?;
        Ok(hash(left, right, |one, other| found[(one - i) * rows + other - j] as usize))
    }
}

fn run(Options { vectors, fields, iterations }: Options) -> Result<()> {
    let world = World::initialize()?;
    let (rank, size, device) = (world.rank(), world.size(), world.device()?);
    let q = Queue::builder(&device).in_order(true).build()?;
    // The queue is in order, so this is when every rank has finished all that it has submitted.
    let meet = || world.barrier(&q)?.wait().map(|()| Instant::now());
    let share = |rank: usize| vectors * rank / size..vectors * (rank + 1) / size;

    let rows = 2 * vectors.div_ceil(size);
    let mut matrices = Matrices::new(&q, [rows, fields], share(rank).start)?;
    // This compiles the product.
    matrices.multiply(&q)?;

    let (start, mut in_products) = (meet()?, Duration::ZERO);
    let (mut own_products, mut own_hash) = (0, 0u64);
    for step in (0..iterations).flat_map(|_| 0..=size / 2) {
        // Two ranks that are half of the job apart would both take the same pair of shares.
        let other = (2 * step < size || rank < step).then(|| share((rank + step) % size));
        if let Some(other) = &other {
            q.launch([rows, fields], generate(other.start, &mut matrices.right))?;
        }
        let before = meet()?;
        if other.is_some() {
            matrices.multiply(&q)?;
        }
        in_products += meet()? - before;
        if let Some(other) = other {
            own_hash = own_hash.wrapping_add(matrices.checked_hash(share(rank), other)?);
            own_products += 1;
        }
    }

    let mut totals = DeviceArray::zeroed(&q, 2)?;
    let own = DeviceArray::from_slice(&q, &[own_products, own_hash])?;
    world.all_reduce(&q, &own, &mut totals, Combine::Add)?;
    let (totals, elapsed) = (totals.to_vec()?, meet()? - start);
    q.wait()?;
    world.finalize()?;

    let once = hash(0..vectors, 0..vectors, |one, other| in_common(one, other, fields));
    check::equal("the hash", &totals[1..], [once.wrapping_mul(iterations as u64)])?;
    if rank == 0 {
        let operations = 2.0 * totals[0] as f64 * (rows * rows) as f64 * fields as f64;
        report("products", in_products)?;
        report("total", elapsed)?;
        say(format!("GFLOP/s: {:.1}", operations / in_products.as_secs_f64() / 1e9))?;
        say(format!("hash: {}", totals[1]))?;
    }
    say(format!("Rank {rank} of {size}, on {}: PASS", device.selector()))
}

fn main() -> ExitCode {
    exit_code(run(Options::parse()))
}
