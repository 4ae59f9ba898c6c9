//! The softmax of each row of a matrix: by one work-item for each row, and by one sub-group.
//!
//! A port of `src/softmax-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), by Zheming Jin, under
//! the BSD 3-Clause licence. Its slices are the rows here, and it runs one of the kernels at a time.
#![forbid(unsafe_code)]

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use usm::prelude::*;
use usm_examples::check::{self, Tolerance};
use usm_examples::{back_to_back, count, length, random, report, within};

const GROUP: usize = 256;
const SUB_GROUP: usize = 32;

/// Computes the softmax of each row of a matrix, in two ways.
#[derive(Parser)]
struct Options {
    /// Rows of the matrix
    #[arg(long, default_value_t = 100, value_parser = count())]
    rows: usize,
    /// Elements in a row
    #[arg(long, default_value_t = 200, value_parser = within(1..=1 << 20))]
    columns: usize,
    /// Launches to time
    #[arg(long, default_value_t = 2, value_parser = count())]
    repeat: usize,
}

#[kernel]
fn by_work_item(item: Item, matrix: &[f32], output: &mut [f32]) {
    let row = &matrix[item.id()[0] * output.len()..][..output.len()];
    let greatest = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let sum: f32 = row.iter().map(|&x| (x - greatest).exp()).sum();
    for (&x, y) in row.iter().zip(output) {
        *y = (x - greatest).exp() / sum;
    }
}

#[kernel(sub_group_size = 32)]
async fn by_sub_group(item: NdItem, columns: usize, matrix: &[f32], output: &[Cell<f32>]) {
    let team = item.sub_group();
    let start = (item.group_id()[0] * team.group_count() + team.group_id()) * columns;
    if start >= matrix.len() {
        return;
    }
    // The members of the sub-group take the row's elements in turn.
    let own = (start + team.local_id()..start + columns).step_by(SUB_GROUP);

    let greatest = own.clone().map(|i| matrix[i]).fold(f32::NEG_INFINITY, f32::max);
    let greatest = team.reduce(greatest, Combine::Max).await;
    let sum: f32 = own.clone().map(|i| (matrix[i] - greatest).exp()).sum();
    let sum = team.reduce(sum, Combine::Add).await;
    for i in own {
        output[i].set((matrix[i] - greatest).exp() / sum);
    }
}

/// The definition, in `f64`.
fn softmax(row: &[f32]) -> impl Iterator<Item = f64> {
    let powers = row.iter().map(|&x| f64::from(x).exp());
    let sum: f64 = powers.clone().sum();
    powers.map(move |power| power / sum)
}

fn port(Options { rows, columns, repeat }: Options, device: &Device) -> Result<()> {
    // The repeats are there to be timed, so they must not run as one kernel.
    let q = Queue::builder(device).fusion(false).build()?;
    let values = random(1, length::<f32>(device, &[rows, columns])?, |rng| rng.u8(..13).into());
    let matrix = DeviceArray::from_slice(&q, &values)?;
    let mut output = DeviceArray::zeroed(&q, values.len())?;

    // The sum of a very long row can lose more than 1e-3 to rounding.
    let tolerance = Tolerance::relative(f64::max(1e-3, columns as f64 * 2f64.powi(-24)));
    let expected = || values.chunks(columns).flat_map(softmax);

    let range = NdRange::covering([rows], [GROUP]);
    let launch = || q.launch(range, by_work_item(&matrix, &mut output.chunks_mut(columns)));
    report("a work-item for each row", back_to_back(&q, repeat, launch)?)?;
    check::close("the work-items' rows", &output.to_vec()?, expected(), tolerance)?;

    q.fill(&mut output, 0.0)?;
    let range = NdRange::covering([rows * SUB_GROUP], [GROUP]);
    let launch = || q.launch(range, by_sub_group(columns, &matrix, &mut output));
    report("a sub-group for each row", back_to_back(&q, repeat, launch)?)?;
    check::close("the sub-groups' rows", &output.to_vec()?, expected(), tolerance)
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
