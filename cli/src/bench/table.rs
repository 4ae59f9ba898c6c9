//! The report as a table.

use std::io::{self, Write};

use super::report::{Report, Rows};
use super::strategy::Strategy;
use crate::units::{size, time};

/// A total within this factor of the winner's is too close to call.
const CLOSE: f64 = 1.05;

const LEGEND: &str = "\
Times are medians, and every result was verified. The total is a round trip of its own, with no
wait between the phases. Resident is one launch of many, with the data already in position.
Writing the input and reading the result on the host are not timed.";

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let device = &report.device;
    writeln!(out, "{}  {} ({})\n", device.selector(), device.name(), device.driver())?;
    for strategy in Strategy::ALL {
        writeln!(out, "  {:<15}{}", strategy.label(), strategy.summary())?;
    }
    writeln!(out, "\n{LEGEND}")?;
    if cfg!(debug_assertions) {
        writeln!(out, "This is a debug build: use --release for times that mean something.")?;
    }

    writeln!(out)?;
    line("size", "strategy", ["upload", "kernel", "download", "total", "resident"], "", out)?;
    for rows in &report.sizes {
        write_size(rows, out)?;
    }
    for left_out in &report.left_out {
        writeln!(out, "{} is left out: {}.", size(left_out.bytes), left_out.reason)?;
    }
    report.sizes.last().map_or(Ok(()), |largest| write_ratios(largest, out))
}

fn write_size(rows: &Rows, out: &mut impl Write) -> io::Result<()> {
    let winner = rows.winner();
    for row in &rows.rows {
        let verdict = if row.strategy == winner.strategy {
            "  <- winner"
        } else if row.total <= winner.total * CLOSE {
            "  <- within 5%"
        } else {
            ""
        };
        let times = [row.upload, row.kernel, row.download, row.total, row.resident].map(time);
        let cells = times.each_ref().map(String::as_str);
        line(&size(rows.bytes), row.strategy.label(), cells, verdict, out)?;
    }
    writeln!(out)
}

fn line(
    size: &str,
    strategy: &str,
    cells: [&str; 5],
    verdict: &str,
    out: &mut impl Write,
) -> io::Result<()> {
    let cells = cells.map(|cell| format!("{cell:>10}")).concat();
    writeln!(out, "{size:>7}  {strategy:<13}{cells}{verdict}")
}

fn write_ratios(rows: &Rows, out: &mut impl Write) -> io::Result<()> {
    let staged = rows.upload_speedup(Strategy::StagedCopy);
    let shared = rows.resident_speed(Strategy::Shared);
    writeln!(out, "At {}:", size(rows.bytes))?;
    writeln!(out, "  the staged upload runs at {staged:.2}x the speed of the plain upload;")?;
    writeln!(
        out,
        "  a kernel on a resident shared array runs at {shared:.3}x its speed on a device array."
    )
}
