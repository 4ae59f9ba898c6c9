//! Ordinary kernels, written as a user would: in safe Rust, with plain indices and no tuning.
//!
//! Eighteen programs follow their namesakes in HeCBench (<https://github.com/zjin-lcf/HeCBench>, at
//! `f27000a`), with the same algorithms, types and work-groups, and share no code with them. Each
//! file gives the original's arguments for the same size. The peers of the other three are in
//! `benches/peers/cuda/corpus.cu`.
#![forbid(unsafe_code)]

mod bench;
mod bilateral;
mod burger;
mod chi2;
mod convolution1d;
mod entropy;
mod glu;
mod gru;
mod laplace3d;
mod matmul;
mod maxpool3d;
mod murmurhash3;
mod nbody;
mod pointwise;
mod pool;
mod present;
mod queens;
mod s8n;
mod scatter_add;
mod silu;
mod simple_spmv;
mod tensor_t;

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use usm::prelude::*;

use crate::bench::Bench;

type Program = (&'static str, fn(&Bench) -> Result<()>);

const PROGRAMS: [Program; 21] = [
    ("maxpool3d", maxpool3d::run),
    ("pool", pool::run),
    ("chi2", chi2::run),
    ("bilateral", bilateral::run),
    ("convolution1D", convolution1d::run),
    ("s8n", s8n::run),
    ("entropy", entropy::run),
    ("present", present::run),
    ("murmurhash3", murmurhash3::run),
    ("simpleSpmv", simple_spmv::run),
    ("scatterAdd", scatter_add::run),
    ("laplace3d", laplace3d::run),
    ("tensorT", tensor_t::run),
    ("gru", gru::run),
    ("silu", silu::run),
    ("burger", burger::run),
    ("pointwise", pointwise::run),
    ("glu", glu::run),
    ("matmul", matmul::run),
    ("nbody", nbody::run),
    ("queens", queens::run),
];

/// Prints the milliseconds that a launch of each kernel takes, and checks its result. It honours
/// USM_DEVICE, and takes smaller sizes on a CPU.
#[derive(Parser)]
struct Options {
    /// Use tiny sizes and no warm-up, and check every output.
    #[arg(long)]
    small: bool,
    /// The programs to run. The default is all.
    #[arg(value_parser = PossibleValuesParser::new(PROGRAMS.map(|(name, _)| name)))]
    names: Vec<String>,
}

fn main() -> Result<()> {
    let Options { small, names } = Options::parse();
    let q = Queue::builder(&Device::best()?).fusion(false).build()?;
    let mut failed = Vec::new();
    for (program, run) in PROGRAMS {
        if (names.is_empty() || names.iter().any(|name| name == program))
            && let Err(error) = run(&Bench { q: &q, program, small })
        {
            eprintln!("{program}: {error:#}");
            failed.push(program);
        }
    }
    ensure!(failed.is_empty(), "{} failed", failed.join(", "));
    Ok(())
}
