//! Runs any range of seeds, and prints what the programs did.

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

/// Runs random programs on simulated devices, and compares them with a sequential model.
#[derive(Parser)]
struct Options {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many seeds to run.
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// How many programs run at once. They mostly wait, so use several for each core.
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    threads: u16,
    /// Cut a failing program down, giving each candidate this many runs to fail in.
    #[arg(long, value_name = "RUNS")]
    shrink: Option<usize>,
}

fn main() -> ExitCode {
    let Options { first, count, threads, shrink } = Options::parse();
    let start = Instant::now();
    match usm_model::run_seeds(first..first.saturating_add(count), threads.into()) {
        Ok(counts) => {
            let seconds = start.elapsed().as_secs_f64();
            println!(
                "{counts}no rule was broken, in {seconds:.1} s: {:.0} programs a second",
                counts.programs as f64 / seconds
            );
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("{failure}");
            if let Some(runs) = shrink {
                let text = usm_model::shrink(failure.seed, runs);
                eprintln!("\n{}", text.unwrap_or(format!("it did not fail again in {runs} runs")));
            }
            ExitCode::FAILURE
        }
    }
}
