//! The `usm` command: lists devices, checks them, and benchmarks their kinds of memory.

mod bench;
mod check;
mod devices;
mod units;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use bench::Interrupted;
use clap::Parser;

/// Lists the devices that usm finds, checks them, and benchmarks their kinds of memory.
#[derive(Parser)]
#[command(name = "usm", version)]
enum Command {
    /// List each device with its memory capabilities, and say why any back end is absent
    Devices,
    /// Find out which kind of memory is fastest here, for each pattern of use
    ///
    /// It times each workload with each way of handling memory, over a sweep of sizes, and ends with
    /// advice. That takes a few minutes; Ctrl-C ends it early, and keeps what it has measured.
    Bench(bench::Options),
    /// Run the conformance suite on each device, in each of its memory modes
    ///
    /// USM_OPENCL_MEMORY chooses one mode. The exit status is 1 if a case fails, crashes or hangs.
    /// Please paste the report into bug reports.
    Check(check::Options),
    #[command(hide = true)]
    CheckChild(check::Order),
}

fn main() -> ExitCode {
    let command = Command::parse();
    let out = &mut io::stdout();
    let outcome = match command {
        Command::Devices => devices::list(out),
        Command::Bench(options) => bench::run(&options, out),
        Command::Check(options) => check::run(&options, out),
        Command::CheckChild(order) => check::serve(&order, out),
    };
    let (message, status) = match outcome {
        Err(error) if error.is::<Interrupted>() => (Interrupted.to_string(), Interrupted::STATUS),
        Err(error) if !is_closed_pipe(&error) => (format!("{error:#}"), 1),
        _ => return ExitCode::SUCCESS,
    };
    // If standard error is closed too, the exit status is all that is left to say.
    let _ = writeln!(io::stderr(), "usm: {message}");
    ExitCode::from(status)
}

/// A reader that has seen enough, as in `usm devices | head -1`, is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
