//! The table of the corpus, which has a row for each program.
//!
//! Each side prints a line for each kernel: `PROGRAM/KERNEL`, a tab, and the milliseconds of a launch.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::row::summary;
use crate::{Options, plot};

/// The samples of each kernel, by its whole name.
type Times = BTreeMap<String, Vec<f64>>;

/// A program's kernels, each with our speed as a multiple of the peer's.
pub(crate) struct Program {
    pub(crate) name: String,
    pub(crate) kernels: Vec<(String, f64)>,
}

impl Program {
    pub(crate) fn speed(&self) -> f64 {
        geometric_mean(self.kernels.iter().map(|(_, speed)| *speed))
    }
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

/// Each program counts once, however many kernels it has.
pub(crate) fn mean(programs: &[Program]) -> f64 {
    geometric_mean(programs.iter().map(Program::speed))
}

fn read(output: &str, times: &mut Times) -> Result<()> {
    for line in output.lines() {
        let (name, time) = line.split_once('\t').with_context(|| format!("no time in `{line}`"))?;
        times.entry(name.into()).or_default().push(time.parse()?);
    }
    Ok(())
}

/// The fastest comes first.
fn programs(ours: Times, theirs: Times) -> Result<Vec<Program>> {
    ensure!(!ours.is_empty() && ours.keys().eq(theirs.keys()), "the sides timed different kernels");
    let mut kernels = BTreeMap::<String, Vec<_>>::new();
    for ((name, ours), theirs) in ours.into_iter().zip(theirs.into_values()) {
        let (program, kernel) = name.split_once('/').context("a kernel has no program")?;
        let speed = summary(theirs).0 / summary(ours).0;
        kernels.entry(program.into()).or_default().push((kernel.into(), speed));
    }
    let mut programs =
        Vec::from_iter(kernels.into_iter().map(|(name, kernels)| Program { name, kernels }));
    programs.sort_by(|a, b| b.speed().total_cmp(&a.speed()));
    Ok(programs)
}

fn table(programs: &[Program]) -> String {
    let rows = programs.iter().map(|program| {
        let each = program.kernels.iter().map(|(name, speed)| format!("`{name}` {speed:.2}"));
        let each = Vec::from_iter(each.filter(|_| program.kernels.len() > 1)).join(", ");
        format!("| `{}` | {:.2} | {each} |\n", program.name, program.speed())
    });
    format!(
        "| Program | Speed | Its kernels |\n|---|---|---|\n{}| Geometric mean | {:.2} | |",
        String::from_iter(rows),
        mean(programs)
    )
}

/// Runs both programs in turn. `peer` is what the plot calls the second.
pub(crate) fn compare(options: &Options, ours: &str, theirs: &str, peer: &str) -> Result<()> {
    let names = Vec::from_iter(options.measures.iter().map(String::as_str));
    let (mut our_times, mut their_times) = (Times::new(), Times::new());
    for _ in 0..options.rounds {
        read(&options.output(ours, &names)?, &mut our_times)?;
        read(&options.output(theirs, &names)?, &mut their_times)?;
    }
    let programs = programs(our_times, their_times)?;
    println!("{}", table(&programs));
    options.plot.as_ref().map_or(Ok(()), |file| plot::draw(&programs, peer, file))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(output: &str) -> Times {
        let mut times = Times::new();
        read(output, &mut times).unwrap();
        times
    }

    #[test]
    fn each_program_counts_once_in_the_mean() {
        let ours = times("a/x\t1\nb/x\t1\nb/y\t1\nb/y\t9\nb/y\t1");
        let shown = table(&programs(ours, times("a/x\t0.25\nb/x\t2\nb/y\t8")).unwrap());
        let rows = [
            "| `b` | 4.00 | `x` 2.00, `y` 8.00 |",
            "| `a` | 0.25 |  |",
            "| Geometric mean | 1.00 | |",
        ];
        assert_eq!(Vec::from_iter(shown.lines().skip(2)), rows);
    }

    #[test]
    fn a_kernel_that_only_one_side_timed_is_an_error() {
        assert!(programs(times("a/x\t1\na/y\t1"), times("a/x\t1")).is_err());
    }
}
