//! `usm bench`: one workload, in each strategy, over a sweep of sizes.

mod json;
mod measure;
mod plan;
mod report;
mod strategy;
mod table;
mod workload;

use std::io::Write;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use usm::{Device, ErrorKind};

use crate::units::size;
use plan::Plan;
use report::{LeftOut, Report};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Stop at 16 MiB instead of 1 GiB, and take fewer samples
    #[arg(long)]
    quick: bool,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let plans = if options.quick { Plan::quick() } else { Plan::full() };
    let report = sweep(Device::best()?, &plans)?;
    if options.json { json::write(&report, out) } else { table::write(&report, out) }?;
    Ok(())
}

fn sweep(device: Device, plans: &[Plan]) -> Result<Report> {
    // The bar draws on standard error, and only if that is a terminal.
    let progress = ProgressBar::new(plans.iter().map(|plan| plan.steps() as u64).sum())
        .with_style(ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {wide_msg}")?)
        .with_finish(ProgressFinish::AndClear);
    let room = plan::Room::of(&device)?;
    let mut report = Report { device, sizes: Vec::new(), left_out: Vec::new() };
    for plan in plans {
        let bytes = plan.bytes;
        progress.set_message(format!("{} on {}", size(bytes), report.device.name()));
        let reason = match room.shortage(bytes) {
            Some(reason) => reason,
            None => match measure::all_strategies(&report.device, plan, || progress.inc(1)) {
                Ok(rows) => {
                    report.sizes.push(rows);
                    continue;
                }
                // Other programs may hold memory that the device counts as its own.
                Err(error) if is_out_of_memory(&error) => format!("{error:#}"),
                Err(error) => return Err(error).context(format!("at {}", size(bytes))),
            },
        };
        report.left_out.push(LeftOut { bytes, reason });
    }
    if let ([], [first, ..]) = (&report.sizes[..], &report.left_out[..]) {
        bail!("not even {} fits: {}", size(first.bytes), first.reason);
    }
    Ok(report)
}

fn is_out_of_memory(error: &anyhow::Error) -> bool {
    error.downcast_ref::<usm::Error>().is_some_and(|error| error.kind() == ErrorKind::OutOfMemory)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_size_that_does_not_fit_is_left_out_with_a_note() {
        let plan = |bytes| Plan { bytes, samples: 1, batch: Duration::ZERO };
        let report = sweep(Device::select("host").unwrap(), &[plan(4096), plan(1 << 50)]).unwrap();
        let mut text = Vec::new();
        table::write(&report, &mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.contains("1024 TiB is left out: the device's largest array is"), "{text}");
        assert!(text.contains("At 4 KiB:"), "{text}");
    }
}
