//! Three matrix products, (A B)(C D). The first two are independent, and the third waits for both.
//!
//! A port of `polybench/3mm.cpp` in SYCL-Bench (github.com/unisa-hpc/sycl-bench), by the SYCL-Bench
//! authors, under the BSD 3-Clause licence. It takes the same `--size`.
//!
//! Shared arrays stand for its buffers, and the kernel's parameters for its accessors.
#![forbid(unsafe_code)]

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use usm::prelude::*;
use usm_examples::check::{self, Tolerance};
use usm_examples::{count, length, mean, random, report, time};

/// Multiplies four square matrices, as (A B)(C D).
#[derive(Parser)]
struct Options {
    /// Rows and columns of each matrix
    #[arg(long, default_value_t = 48, value_parser = count())]
    size: usize,
    /// Times to compute the three products
    #[arg(long, default_value_t = 1, value_parser = count())]
    repeat: usize,
}

#[kernel]
fn add_product(item: Item<2>, left: Grid<'_, f32, 2>, right: Grid<'_, f32, 2>, out: &mut f32) {
    let ([row, column], [_, inner]) = (item.id(), left.shape());
    for k in 0..inner {
        *out += left[[row, k]] * right[[k, column]];
    }
}

fn plain_product(size: usize, left: &[f32], right: &[f32]) -> Vec<f32> {
    let mut product = vec![0.0; size * size];
    for (out, factors) in product.chunks_mut(size).zip(left.chunks(size)) {
        for (factor, row) in factors.iter().zip(right.chunks(size)) {
            out.iter_mut().zip(row).for_each(|(out, value)| *out += factor * value);
        }
    }
    product
}

fn port(Options { size, repeat }: Options, device: &Device) -> Result<()> {
    let (q, shape) = (Queue::new(device)?, [size, size]);
    let len = length::<f32>(device, &shape)?;
    let [a, b, c, d] =
        [1, 2, 3, 4].map(|seed| SharedArray::from_vec(&q, random(seed, len, |rng| rng.f32())));
    let zeros = || SharedArray::zeroed(&q, len);
    let (mut ab, mut cd, mut abcd) = (zeros()?, zeros()?, zeros()?);

    let elapsed = mean(repeat, || {
        for product in [&mut ab, &mut cd, &mut abcd] {
            q.fill(product, 0.0)?;
        }
        time(&q, || {
            q.launch(shape, add_product(&a.grid(shape), &b.grid(shape), &mut ab))?;
            q.launch(shape, add_product(&c.grid(shape), &d.grid(shape), &mut cd))?;
            q.launch(shape, add_product(&ab.grid(shape), &cd.grid(shape), &mut abcd))
        })
    })?;
    report("three products", elapsed)?;

    let left = plain_product(size, &a.read()?, &b.read()?);
    let right = plain_product(size, &c.read()?, &d.read()?);
    let expected = plain_product(size, &left, &right).into_iter().map(f64::from);
    check::close("the product", &abcd.read()?, expected, Tolerance::relative(1e-5))
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
