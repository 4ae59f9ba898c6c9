//! Runs `usm` and its peers in turn on the same work, and prints a table of their ratios.

mod algorithms;
mod corpus;
mod cpu;
mod fusion;
mod gpu;
mod host;
mod plot;
mod races;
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
    /// Take only the rows with one of these measures on usm's side, or these programs of the corpus
    measures: Vec<String>,
    /// How often each program is started
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Also draw the table of the corpus, in this SVG file
    #[arg(long)]
    plot: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    Cpu,
    Gpu,
    Host,
    Fusion,
    Algorithms,
    Races,
    /// The corpus on an NVIDIA GPU, against CUDA C
    Corpus,
    /// The corpus on the host, against itself on OpenCL
    HostCorpus,
}

impl Options {
    /// What a program prints. It is named as in a [`Side`].
    fn output(&self, program: &str, arguments: &[&str]) -> Result<String> {
        let watched = program.strip_suffix("+races");
        let program = watched.unwrap_or(program);
        let (program, device) = program.split_once('@').unwrap_or((program, ""));
        let mut words = program.split(' ');
        let output = Command::new(self.programs.join(words.next().unwrap_or(program)))
            .args(words)
            .args(arguments)
            .env("USM_PROGRAMS", &self.programs)
            .env("USM_DEVICE", device)
            .env("USM_CHECK_RACES", if watched.is_some() { "1" } else { "0" })
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot start `{program}`"))?;
        ensure!(output.status.success(), "`{program}` ended with {}", output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}

type Samples = BTreeMap<Side, Vec<f64>>;

/// Starts one program, for all its measures.
fn run(options: &Options, sides: &[Side], samples: &mut Samples) -> Result<()> {
    let program = sides[0].program;
    let text = options.output(program, &Vec::from_iter(sides.iter().map(|side| side.measure)))?;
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
        Table::Races => races::ROWS,
        Table::Corpus => return corpus::compare(&options, "corpus@cuda", "originals", "CUDA C"),
        Table::HostCorpus => {
            return corpus::compare(&options, "corpus@host", "corpus@opencl", "OpenCL");
        }
    };
    ensure!(options.plot.is_none(), "only the tables of the corpus have a plot");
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
