//! The report as CSV. Its columns are part of the command line's promise: append, but never move.

use std::io::{self, Write};

use super::News;
use crate::bench::report::{Report, Spread, Sweep};
use crate::bench::strategy::Strategy;

const HEADING: &str = "device,selector,workload,bytes,strategy,median_seconds,\
    lower_quartile_seconds,upper_quartile_seconds,samples,note";

pub(super) fn write(news: News, report: &Report, out: &mut impl Write) -> io::Result<()> {
    let device = as_text(&report.machine.device);
    // The crate's own error would hide that a pipe is closed, so it writes to memory.
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut row = |sweep: &Sweep, bytes: usize, strategy, measured, note: &str| {
        let measured: Option<(Spread, usize)> = measured;
        let times = measured.map_or([None; 3], |(t, _)| [t.median, t.lower, t.upper].map(Some));
        let (selector, samples) = (&report.machine.selector, measured.map(|(_, samples)| samples));
        writer.serialize((&device, selector, sweep.workload, bytes, strategy, times, samples, note))
    };
    match (news, report.sweeps.last()) {
        (News::Start, _) => return writeln!(out, "{HEADING}"),
        (News::Size, Some(sweep @ Sweep { sizes, .. })) => {
            let Some(rows) = sizes.last() else { return Ok(()) };
            for strategy in Strategy::ALL {
                let measured = rows.of(strategy).map(|own| (own.time, rows.samples));
                let note = measured.map_or_else(|| report.describe(strategy), |_| String::new());
                row(sweep, rows.bytes, Some(strategy), measured, &note)?;
            }
        }
        (News::SweepEnd, Some(sweep)) => {
            for left_out in &sweep.left_out {
                row(sweep, left_out.bytes, None, None, &format!("left out: {}", left_out.reason))?;
            }
        }
        _ => {}
    }
    out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

/// A spreadsheet would take a name such as `=1+1` for a formula, and `1e5` for a number.
fn as_text(name: &str) -> String {
    if name.starts_with(char::is_alphabetic) { name.into() } else { format!("'{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::report::tests::report;

    fn records(name: &str) -> Vec<csv::StringRecord> {
        let mut text = Vec::new();
        for news in [News::Start, News::Sweep, News::Size, News::SweepEnd, News::End] {
            write(news, &report(name), &mut text).unwrap();
        }
        csv::Reader::from_reader(&text[..]).records().collect::<Result<_, _>>().unwrap()
    }

    #[test]
    fn a_device_name_stays_one_field_of_text() {
        let awkward = "Gerät \"A\", rev.\n2";
        assert!(records(awkward).iter().all(|record| &record[0] == awkward));
        for name in ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "1e5"] {
            assert_eq!(&records(name)[0][0], format!("'{name}"));
        }
    }

    #[test]
    fn what_was_not_measured_has_a_note_and_no_time() {
        let records = records("no room");
        let tail = |index: usize| Vec::from_iter(records[index].iter().skip(3)).join(",");
        assert_eq!(tail(4), "16384,shared,0.0002,0.0002,0.0002,3,");
        assert_eq!(tail(5), "16384,driver_shared,,,,,not available: no room");
        assert_eq!(tail(7), "1073741824,,,,,,left out: no room");
    }
}
