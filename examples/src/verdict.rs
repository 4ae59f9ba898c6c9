//! How a port starts, prints and ends.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use usm::Device;

/// Runs a port with its command line, on the best device or the one that `USM_DEVICE` names.
/// It prints `PASS` if the port returns no error.
pub fn run<Options: Parser>(port: fn(Options, &Device) -> Result<()>) -> ExitCode {
    let options = Options::parse();
    exit_code(Device::best().map_err(Into::into).and_then(|device| {
        say(format!("Device: {} ({})", device.name(), device.selector()))?;
        port(options, &device)?;
        say("PASS")
    }))
}

/// Success, or else failure with the error printed.
pub fn exit_code(result: Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

/// Prints a line. A reader that has gone, such as `head`, does not stop the check of the result.
pub fn say(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
