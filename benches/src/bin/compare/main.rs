//! Runs `usm` and its peers in turn on the same work, and prints a table of their ratios.

mod algorithms;
mod cpu;
mod fusion;
mod gpu;
mod host;
mod row;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use row::{Row, Side};

/// Compares usm with its peers. Each side's programs are in one folder.
#[derive(Parser)]
struct Options {
    table: Table,
    /// The folder that holds the programs
    programs: PathBuf,
    /// Take only the rows with one of these measures on usm's side
    measures: Vec<String>,
    /// How often each program is started
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    Cpu,
    Gpu,
    Host,
    Fusion,
    Algorithms,
}

type Samples = BTreeMap<Side, Vec<f64>>;

/// Starts one program, for all its measures.
fn run(options: &Options, sides: &[Side], samples: &mut Samples) -> Result<()> {
    let (program, device) = sides[0].program.split_once('@').unwrap_or((sides[0].program, ""));
    let mut words = program.split(' ');
    let output = Command::new(options.programs.join(words.next().unwrap_or(program)))
        .args(words.chain(sides.iter().map(|side| side.measure)))
        .env("USM_PROGRAMS", &options.programs)
        .env("USM_DEVICE", device)
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start `{program}`"))?;
    ensure!(output.status.success(), "`{program}` ended with {}", output.status);
    let text = String::from_utf8(output.stdout)?;
    for side in sides {
        let line = text.lines().find_map(|line| line.strip_prefix(side.measure)?.strip_prefix(' '));
        let line = line.with_context(|| format!("`{program}` did not report {}", side.measure))?;
        for seconds in line.split(' ') {
            samples.entry(*side).or_default().push(seconds.parse()?);
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let options = Options::parse();
    let table = match options.table {
        Table::Algorithms => algorithms::ROWS,
        Table::Cpu => cpu::ROWS,
        Table::Gpu => gpu::ROWS,
        Table::Host => host::ROWS,
        Table::Fusion => fusion::ROWS,
    };
    let has = |row: &Row, measure: &String| row.ours.measure == measure;
    for measure in &options.measures {
        ensure!(table.iter().any(|row| has(row, measure)), "no row has the measure `{measure}`");
    }
    let is_wanted =
        |row: &&Row| options.measures.is_empty() || options.measures.iter().any(|m| has(row, m));
    let rows = Vec::from_iter(table.iter().filter(is_wanted));

    let mut sides = Vec::from_iter(rows.iter().flat_map(|row| row.sides()));
    sides.sort();
    sides.dedup();
    let mut samples = Samples::new();
    for _ in 0..options.rounds {
        for own in sides.chunk_by(|a, b| a.program == b.program) {
            run(&options, own, &mut samples)?;
        }
    }
    println!("{}", row::HEADING);
    rows.iter().for_each(|row| println!("{}", row.show(|side| samples[&side].clone())));
    Ok(())
}
