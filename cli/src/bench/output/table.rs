//! The report as tables, for a terminal.

use std::io::{self, Write};

use super::News;
use crate::bench::advice;
use crate::bench::report::{Report, Rows, Sweep};
use crate::bench::strategy::Strategy;
use crate::units::{size, time};

const WIDTH: usize = 96;

const LEGEND: &str = "Times are medians, ± half the distance between their quartiles. A * marks the \
    fastest, and any that are too close to call. Every result is verified.";

pub(super) fn write(news: News, report: &Report, out: &mut impl Write) -> io::Result<()> {
    match (news, report.sweeps.last()) {
        (News::Start, _) => write_legend(report, out),
        (News::Sweep, Some(Sweep { workload, .. })) => {
            writeln!(out, "\n{} ({}):", workload.title(), workload.name())?;
            writeln!(out, "{}\n", workload.summary())?;
            line("size", report.strategies.iter().map(|s| format!("{} ", s.label())), out)
        }
        (News::Size, Some(sweep)) => {
            sweep.sizes.last().map_or(Ok(()), |rows| write_size(rows, out))
        }
        (News::SweepEnd, Some(sweep)) => {
            for left_out in &sweep.left_out {
                writeln!(out, "{} is left out: {}.", size(left_out.bytes), left_out.reason)?;
            }
            sweep.sizes.last().map_or(Ok(()), |largest| write_phases(largest, out))
        }
        (News::End, Some(_)) => write_advice(report, out),
        (_, None) => Ok(()),
    }
}

fn write_legend(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}  {}", report.machine.selector, report.machine.device)?;
    for (label, value) in &report.machine.facts {
        writeln!(out, "  {label:<17}{value}")?;
    }
    writeln!(out, "\nStrategies")?;
    for strategy in Strategy::ALL {
        writeln!(out, "  {:<17}{}", strategy.label(), report.describe(strategy))?;
    }
    writeln!(out)?;
    paragraph("", LEGEND, out)
}

fn write_size(rows: &Rows, out: &mut impl Write) -> io::Result<()> {
    let cells = rows.rows.iter().map(|row| {
        let mark = if rows.is_a_winner(row.strategy) { '*' } else { ' ' };
        let spread = format!("±{:.0}%", row.time.percent());
        format!("{} {spread:>4}{mark}", time(row.time.median))
    });
    line(&size(rows.bytes), cells, out)
}

fn write_phases(rows: &Rows, out: &mut impl Write) -> io::Result<()> {
    let (Some(staged), Some(shared)) =
        (rows.upload_speedup(Strategy::StagedCopy), rows.resident_speed(Strategy::Shared))
    else {
        return Ok(());
    };
    writeln!(out, "\nAt {}, each phase alone:", size(rows.bytes))?;
    for (index, name) in ["upload", "kernel", "download", "resident"].into_iter().enumerate() {
        let phases = rows.rows.iter().filter_map(|row| row.phases);
        let times = phases.map(|own| [own.upload, own.kernel, own.download, own.resident][index]);
        line(name, times.map(|seconds| format!("{}      ", time(seconds))), out)?;
    }
    writeln!(out, "The staged upload runs at {staged:.2}x the speed of the plain upload.")?;
    writeln!(
        out,
        "A kernel on a resident shared array runs at {shared:.3}x its speed on a device array."
    )
}

fn write_advice(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\nAdvice")?;
    for sweep in &report.sweeps {
        writeln!(out, "\n  {}", sweep.workload.title())?;
        paragraph("    ", &advice::text(sweep), out)?;
    }
    writeln!(out)?;
    paragraph("", advice::CAVEAT, out)
}

fn line(first: &str, cells: impl Iterator<Item = String>, out: &mut impl Write) -> io::Result<()> {
    let cells: String = cells.map(|cell| format!(" {cell:>14}")).collect();
    writeln!(out, "{first:>9}{}", cells.trim_end())
}

fn paragraph(indent: &str, text: &str, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", textwrap::indent(&textwrap::fill(text, WIDTH - indent.len()), indent))
}
