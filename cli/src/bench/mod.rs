//! `usm bench`: each workload, in each strategy, over a sweep of sizes.

mod advice;
mod interrupt;
mod kernels;
mod measure;
mod memory;
mod options;
mod output;
mod pattern;
mod plan;
mod report;
mod strategy;
mod trial;
mod workload;

use std::collections::TryReserveError;
use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use usm::{Device, ErrorKind};

use crate::units::size;
use interrupt::Interrupt;
pub(crate) use interrupt::Interrupted;
use measure::Sampler;
pub(crate) use options::Options;
use output::{News, Page};
use plan::Room;
use report::{LeftOut, Report, Sweep};
use workload::Workload;

pub(crate) fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    // A driver's compiler may add a handler that puts back the one it found, so ours comes first.
    let interrupt = &Interrupt::catch()?;
    let device = match &options.device {
        Some(selector) => Device::select(selector).context("--device")?,
        None => Device::best()?,
    };
    let mut report = Report::new(&device)?;
    let (plan, strategies) = (options.plan(), report.strategies.clone());
    let room = Room::of(&device, &strategies)?;
    for (workload, _) in &plan {
        for &bytes in &options.named_sizes() {
            if let Some(reason) = room.shortage(*workload, bytes) {
                bail!("{} does not fit in the workload {}: {reason}", size(bytes), workload.name());
            }
        }
    }
    let mut page = options.html.as_deref().map(Page::open).transpose()?;
    let sampler =
        Sampler { device: &device, strategies: &strategies, is_quick: options.quick, interrupt };

    // The bar draws on standard error, and only if that is a terminal.
    let progress = ProgressBar::new(plan.iter().map(|(_, sizes)| sizes.len() as u64).sum())
        .with_style(ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {wide_msg}")?)
        .with_finish(ProgressFinish::AndClear);
    let mut show = |news, report: &Report| {
        page.as_mut().map_or(Ok(()), |page| page.update(news, report))?;
        match progress.suspend(|| options.format().write(news, report, out)) {
            // Nobody reads the output any more, but the page is still wanted.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && page.is_some() => Ok(()),
            written => Ok(written?),
        }
    };

    show(News::Start, &report)?;
    let outcome = plan.iter().try_for_each(|(workload, sizes)| {
        sweep(&sampler, &room, *workload, sizes, &mut report, &progress, &mut show)
    });
    report.is_complete = outcome.is_ok();
    progress.finish_and_clear();
    // Advice from a device that has just gone wrong would mislead.
    if outcome.as_ref().err().is_none_or(|error| error.is::<Interrupted>()) {
        show(News::End, &report)?;
    }
    outcome?;
    ensure!(report.sweeps.iter().any(|sweep| !sweep.sizes.is_empty()), "none of the sizes fits");
    Ok(())
}

fn sweep(
    sampler: &Sampler<'_>,
    room: &Room<'_>,
    workload: Workload,
    sizes: &[usize],
    report: &mut Report,
    progress: &ProgressBar,
    show: &mut impl FnMut(News, &Report) -> Result<()>,
) -> Result<()> {
    let own = report.sweeps.len();
    report.sweeps.push(Sweep { workload, sizes: Vec::new(), left_out: Vec::new() });
    show(News::Sweep, report)?;
    for &bytes in sizes {
        let place = format!("{} at {}", workload.name(), size(bytes));
        progress.set_message(place.clone());
        let measured = match room.now().shortage(workload, bytes) {
            Some(reason) => Err(reason),
            None => match sampler.measure(workload, bytes) {
                // Other programs may hold memory that the device counts as its own.
                Err(error) if is_out_of_memory(&error) => Err(format!("{error:#}")),
                other => Ok(other.context(place)?),
            },
        };
        // The next size could not use what this one has left in the pools.
        sampler.device.trim();
        progress.inc(1);
        match measured {
            Ok(rows) => {
                report.sweeps[own].sizes.push(rows);
                show(News::Size, report)?;
            }
            Err(reason) => report.sweeps[own].left_out.push(LeftOut { workload, bytes, reason }),
        }
    }
    show(News::SweepEnd, report)
}

fn is_out_of_memory(error: &anyhow::Error) -> bool {
    error.is::<TryReserveError>()
        || error
            .downcast_ref::<usm::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::OutOfMemory)
}

#[cfg(test)]
mod tests {
    use super::output::Format;
    use super::*;

    #[test]
    fn a_default_size_that_does_not_fit_is_left_out_with_a_note() {
        let device = &Device::select("host").unwrap();
        let mut report = Report::new(device).unwrap();
        let (strategies, interrupt) = (&report.strategies.clone(), &Interrupt::default());
        let sampler = Sampler { device, strategies, is_quick: true, interrupt };
        let (room, progress) = (Room::of(device, strategies).unwrap(), ProgressBar::hidden());
        let mut text = Vec::new();
        let mut show = |news, report: &Report| Ok(Format::Table.write(news, report, &mut text)?);
        let sizes = [4096, 1 << 50];
        sweep(&sampler, &room, Workload::RoundTrip, &sizes, &mut report, &progress, &mut show)
            .unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.contains("1024 TiB is left out: the device's largest array is"), "{text}");
        assert!(text.contains("At 4 KiB, each phase alone:"), "{text}");
    }
}
