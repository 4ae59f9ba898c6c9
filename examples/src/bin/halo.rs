//! Heat on a torus, whose rows are shared out among the ranks of an MPI job.
//!
//! Each step exchanges the rows at the edges of each share. Nothing here orders that by hand: the
//! launch over the interior reads no row that a receive writes, so it runs while messages travel.
//! Each rank then runs the whole torus by itself, and compares its own rows bit for bit.
#![forbid(unsafe_code)]

use std::ops::Range;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use usm::mpi::World;
use usm::prelude::*;
use usm_examples::{check, count, exit_code, length, random, say};

/// The tags of the rows that go to the rank above, and to the one below.
const UP: u32 = 0;
const DOWN: u32 = 1;

/// Runs a stencil across the ranks of an MPI job, and checks it against one rank's result.
#[derive(Parser)]
struct Options {
    /// Rows of the whole grid
    #[arg(long, default_value_t = 101, value_parser = count())]
    rows: usize,
    /// Columns
    #[arg(long, default_value_t = 128, value_parser = count())]
    columns: usize,
    /// Steps of time
    #[arg(long, default_value_t = 50, value_parser = count())]
    steps: usize,
}

/// `old` has one more row than the range on each side.
#[kernel]
fn relax(item: Item<2>, old: Grid<'_, f32, 2>, new: &mut f32) {
    let ([y, x], [_, columns]) = (item.id(), item.size());
    let (left, right) = ((x + columns - 1) % columns, (x + 1) % columns);
    *new = 0.25 * (old[[y, x]] + old[[y + 2, x]] + old[[y + 1, left]] + old[[y + 1, right]]);
}

/// Consecutive rows of the torus, numbered from 1. Rows 0 and `rows + 1` are the halo: copies of the
/// neighbours' edges.
struct Share {
    rows: usize,
    columns: usize,
    old: DeviceArray<f32>,
    new: DeviceArray<f32>,
}

impl Share {
    fn new(q: &Queue, values: &[f32], columns: usize) -> usm::Result<Self> {
        let array = || DeviceArray::zeroed(q, values.len() + 2 * columns);
        let (mut old, new) = (array()?, array()?);
        q.upload(values, &mut old.slice_mut(columns..columns + values.len()))?;
        Ok(Self { rows: values.len() / columns, columns, old, new })
    }

    fn elements(&self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.columns..rows.end * self.columns
    }

    fn row(&self, number: usize) -> Range<usize> {
        self.elements(number..number + 1)
    }

    /// Fills the halo from the neighbouring ranks.
    fn exchange(&mut self, q: &Queue, world: &World) -> usm::Result<()> {
        let (rank, size) = (world.rank(), world.size());
        let (above, below) = ((rank + size - 1) % size, (rank + 1) % size);
        world.send(q, &self.old.slice(self.row(1)), above, UP)?;
        world.send(q, &self.old.slice(self.row(self.rows)), below, DOWN)?;
        let (top, bottom) = (self.row(0), self.row(self.rows + 1));
        world.receive(q, &mut self.old.slice_mut(top), above, DOWN)?;
        world.receive(q, &mut self.old.slice_mut(bottom), below, UP).map(drop)
    }

    /// Fills the halo of a share that is the whole torus.
    fn wrap(&mut self, q: &Queue) -> usm::Result<()> {
        let (columns, len) = (self.columns, self.rows * self.columns);
        let (mut top, rest) = self.old.split_at_mut(columns);
        let (own, mut bottom) = rest.split_at_mut(len);
        let own = own.slice(..);
        q.copy(&own.slice(len - columns..), &mut top)?;
        q.copy(&own.slice(..columns), &mut bottom).map(drop)
    }

    /// Takes a step, with one launch for each band of rows.
    fn step(&mut self, q: &Queue, bands: impl IntoIterator<Item = Range<usize>>) -> Result<()> {
        for band in bands.into_iter().filter(|band| !band.is_empty()) {
            let old = self.old.slice(self.elements(band.start - 1..band.end + 1));
            let (range, written) = ([band.len(), self.columns], self.elements(band));
            let mut new = self.new.slice_mut(written);
            q.launch(range, relax(&old.grid([range[0] + 2, range[1]]), &mut new))?;
        }
        std::mem::swap(&mut self.old, &mut self.new);
        Ok(())
    }

    fn to_vec(&self, rows: Range<usize>) -> usm::Result<Vec<f32>> {
        self.old.slice(self.elements(rows.start + 1..rows.end + 1)).to_vec()
    }
}

fn run(Options { rows, columns, steps }: Options) -> Result<()> {
    let world = World::initialize()?;
    let (rank, size, device) = (world.rank(), world.size(), world.device()?);
    ensure!(rows >= size, "{size} ranks need at least as many rows, and there are {rows}");
    length::<f32>(&device, &[rows + 2, columns])?;
    let q = Queue::new(&device)?;
    let start = random(1, rows * columns, |rng| 1.0 + rng.f32());
    let mine = rank * rows / size..(rank + 1) * rows / size;

    let mut share = Share::new(&q, &start[mine.start * columns..mine.end * columns], columns)?;
    let last = share.rows;
    for _ in 0..steps {
        share.exchange(&q, &world)?;
        // The interior, and then the two edges, of which a share of one row has only one.
        share.step(&q, [2..last, 1..2, last.max(2)..last + 1])?;
    }
    let found = share.to_vec(0..last)?;

    let mut whole = Share::new(&q, &start, columns)?;
    for _ in 0..steps {
        whole.wrap(&q)?;
        whole.step(&q, Some(1..rows + 1))?;
    }
    check::equal("this rank's rows", &found, whole.to_vec(mine.clone())?)?;
    q.wait()?;
    world.finalize()?;
    say(format!("Rank {rank} of {size}, rows {mine:?}, on {}: PASS", device.selector()))
}

fn main() -> ExitCode {
    exit_code(run(Options::parse()))
}
