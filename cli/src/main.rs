//! The `usm` command: lists devices, checks them, and benchmarks their kinds of memory.

mod bench;
mod check;
mod devices;
mod units;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

/// Lists the devices that usm finds, checks them, and benchmarks their kinds of memory.
#[derive(Parser)]
#[command(name = "usm", version)]
enum Command {
    /// List each device with its memory capabilities, and say why any back end is absent
    Devices,
    /// Time an upload, a kernel and a download with five ways of handling memory
    ///
    /// It runs on the best device, or on the one that USM_DEVICE=backend[:index] names.
    Bench(bench::Options),
    /// Run the conformance suite on each device, in each of its memory modes
    ///
    /// USM_DEVICE=backend[:index] chooses one device, and USM_OPENCL_MEMORY one mode. The exit status
    /// is 1 if a case fails, crashes or hangs. Please paste the report into bug reports.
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
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            // If standard error is closed too, the exit status is all that is left to say.
            let _ = writeln!(io::stderr(), "usm: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// A reader that has seen enough, as in `usm devices | head -1`, is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
