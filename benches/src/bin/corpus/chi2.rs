//! A chi-squared test of each column of genotypes, between the rows of cases and those of controls.
//! The original takes `1000 400000 500 500 256`.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, FEW, close, noise};

/// How often each genotype occurs in some rows of a column, plus one.
#[function]
fn tally(genotypes: &[u8], columns: usize, column: usize, first: usize, end: usize) -> [i32; 3] {
    let mut counts = [1; 3];
    for row in first..end {
        match genotypes[row * columns + column] {
            b'0' => counts[0] += 1,
            b'1' => counts[1] += 1,
            b'2' => counts[2] += 1,
            _ => {}
        }
    }
    counts
}

#[kernel]
fn statistic(
    item: NdItem,
    columns: usize,
    cases: usize,
    controls: usize,
    genotypes: &[u8],
    out: &mut f32,
) {
    let [column] = item.global_id();
    let ill = tally(genotypes, columns, column, 0, cases);
    let well = tally(genotypes, columns, column, cases, cases + controls);
    let (all_ill, all_well) = (1 + ill[0] + ill[1] + ill[2], 1 + well[0] + well[1] + well[2]);
    let all = (all_ill + all_well) as f32;
    let mut sum = 0.0;
    for kind in 0..3 {
        let both = ill[kind] as f32 + well[kind] as f32;
        let (due_ill, due_well) = (all_ill as f32 * both / all, all_well as f32 * both / all);
        let (off_ill, off_well) = (ill[kind] as f32 - due_ill, well[kind] as f32 - due_well);
        sum += off_ill * off_ill / due_ill + off_well * off_well / due_well;
    }
    *out = sum;
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, [half, columns]) = (bench.q, bench.size([500, 400_000], [250, 40_000], [20, 300]));
    let (letters, genotypes) = bench.input(2 * half * columns, |i| b'0' + (noise(i) % 3) as u8)?;
    let (mut out, range) = (DeviceArray::zeroed(q, columns)?, NdRange::covering([columns], [256]));
    bench.time("statistic", &mut || {
        q.launch(range, statistic(columns, half, half, &genotypes, &mut out))
    })?;
    bench.check(&out, FEW, |column, value| {
        let mut counts = [[1.0; 2]; 3];
        for row in 0..2 * half {
            counts[usize::from(letters[row * columns + column] - b'0')][row / half] += 1.0;
        }
        // The statistic of two groups of one size.
        close(value, counts.iter().map(|[a, b]| (a - b) * (a - b) / (a + b)).sum(), 1e-4)
    })
}
