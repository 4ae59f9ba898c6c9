//! Memory bandwidth: copy, scale, add, triad and dot product over three shared arrays.
//!
//! A port of `src/sycl2020-usm` in BabelStream 5.0 (github.com/UoB-HPC/BabelStream), by Tom Deakin,
//! Simon McIntosh-Smith and Tom Lin of the University of Bristol, after John D. McCalpin's STREAM.
//! Its sizes are `-s 33554432 -n 100`. Its own licence asks that published figures from a variant,
//! such as this one, be labelled as that.
#![forbid(unsafe_code)]

mod stream;
mod table;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use usm::prelude::*;
use usm_examples::{exit_code, length, time, within};

use stream::{Selection, Stream};
use table::Table;

/// Measures memory bandwidth, on the best device or on the one that USM_DEVICE names.
#[derive(Parser)]
struct Options {
    /// Elements in each array
    #[arg(short = 's', long, default_value_t = 1 << 14, value_parser = within(1..=1 << 48))]
    arraysize: usize,
    /// Rounds to run. The table leaves out the first
    #[arg(short, long, default_value_t = 5, value_parser = within(2..=1_000_000))]
    numtimes: usize,
    /// Use f32, and not f64
    #[arg(long)]
    float: bool,
    /// Run only a = b + s c
    #[arg(long, conflicts_with = "nstream_only")]
    triad_only: bool,
    /// Run only a += b + s c
    #[arg(long)]
    nstream_only: bool,
    /// Print comma-separated values
    #[arg(long)]
    csv: bool,
    /// Count in powers of 1024, and not of 1000
    #[arg(long)]
    mibibytes: bool,
}

impl Options {
    fn selection(&self) -> Selection {
        match (self.triad_only, self.nstream_only) {
            (true, _) => Selection::Triad,
            (_, true) => Selection::Nstream,
            _ => Selection::All,
        }
    }
}

fn measure<T: Float>(options: &Options) -> Result<()> {
    let q = Queue::builder(&Device::best()?).fusion(false).build()?;
    let len = length::<T>(q.device(), &[options.arraysize])?;
    let (table, selection) = (Table { options, element: size_of::<T>() }, options.selection());
    table.heading(q.device())?;

    // A first round compiles the kernels.
    let mut stream = Stream::<T>::new(&q, len)?;
    stream.init()?;
    selection.functions().iter().try_for_each(|&function| stream.run(function))?;

    let init = time(&q, || stream.init())?;
    let mut times: Vec<_> = selection.functions().iter().map(|&each| (each, Vec::new())).collect();
    for _ in 0..options.numtimes {
        for (function, seconds) in &mut times {
            seconds.push(time(&q, || stream.run(*function))?.as_secs_f64());
        }
    }
    let mut copies = [(); 3].map(|()| vec![T::NAN; len]);
    let read = time(&q, || stream.read(&mut copies))?;

    stream.check(&copies, selection, options.numtimes)?;
    table.phases(init, read)?;
    match selection {
        Selection::Triad => table.triad(times[0].1.iter().sum()),
        _ => table.functions(&times),
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    exit_code(if options.float { measure::<f32>(&options) } else { measure::<f64>(&options) })
}
