//! `usm check`: the conformance suite, on each device in each of its memory modes.
//!
//! This process loads no driver. Children of it do, so that a crash or a hang is a line in the report.

mod child;
mod protocol;
mod report;
mod supervise;

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
pub(crate) use child::{Order, serve};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use report::{Report, Run};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the cases whose names contain one of these
    #[arg(value_name = "PART_OF_A_NAME")]
    filters: Vec<String>,
    /// Check only this device, such as `cuda:1`, `gpu` or `opencl:cpu` [default: USM_DEVICE, or else all]
    #[arg(long, value_name = "SELECTOR")]
    device: Option<String>,
    /// Print JSON instead of a matrix
    #[arg(long)]
    json: bool,
    /// End a case that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    time_limit: Duration,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or("expected a positive number of seconds")
}

pub(crate) fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let cases = usm_conformance::cases(&options.filters);
    let names: Vec<&str> = cases.iter().map(|case| case.name()).collect();
    if let Some(filter) =
        options.filters.iter().find(|f| !names.iter().any(|name| name.contains(*f)))
    {
        bail!("no case has `{filter}` in its name; try `runtime::` or `kernels::`");
    }
    let mut report =
        Report::new(supervise::discover(options.device.as_deref(), options.time_limit)?);

    // The bar draws on standard error, and only if that is a terminal.
    let progress = ProgressBar::new((report.runs.len() * names.len()) as u64)
        .with_style(ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {wide_msg}")?)
        .with_finish(ProgressFinish::AndClear);
    for Run { target, cases } in &mut report.runs {
        progress.set_message(format!("{}, {}", target.device, target.memory));
        *cases = supervise::run(target, &options.filters, &names, options.time_limit, || {
            progress.inc(1)
        })?;
    }
    drop(progress);

    let written = if options.json { report.write_json(out) } else { report.write_matrix(out) };
    // The verdict comes first, since a closed pipe alone is no failure.
    match report.failures() {
        0 => Ok(written?),
        count => bail!("{count} of the checks failed"),
    }
}
