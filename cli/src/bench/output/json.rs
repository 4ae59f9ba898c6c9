//! The report as JSON. Its keys are part of the command line's promise: add, but never rename.

use std::io::{self, Write};

use serde::Serialize;

use crate::bench::advice::{self, Stretch};
use crate::bench::report::{LeftOut, Report, Row, Rows, Sweep, Unavailable};
use crate::bench::strategy::Strategy;
use crate::bench::workload::Workload;

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    complete: bool,
    results: Vec<Entry<'a>>,
    unavailable: &'a [Unavailable],
    left_out: Vec<&'a LeftOut>,
    advice: Vec<Advice>,
}

#[derive(Serialize)]
struct Entry<'a> {
    device: &'a str,
    selector: &'a str,
    workload: Workload,
    strategy: Strategy,
    bytes: usize,
    median_seconds: f64,
    lower_quartile_seconds: f64,
    upper_quartile_seconds: f64,
    verified: bool,
    samples: usize,
    #[serde(flatten)]
    phases: Option<Phases>,
}

#[derive(Serialize)]
struct Phases {
    upload_seconds: f64,
    kernel_seconds: f64,
    download_seconds: f64,
    resident_kernel_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    upload_speed_vs_plain: Option<f64>,
    resident_speed_vs_device_array: Option<f64>,
}

#[derive(Serialize)]
struct Advice {
    workload: Workload,
    text: String,
    winners: Vec<Stretch>,
}

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut results = Vec::new();
    for sweep in &report.sweeps {
        for rows in &sweep.sizes {
            results.extend(rows.rows.iter().map(|row| entry(report, sweep.workload, rows, row)));
        }
    }
    let advice = |sweep: &Sweep| Advice {
        workload: sweep.workload,
        text: advice::text(sweep),
        winners: advice::stretches(sweep),
    };
    let document = Document {
        format: 1,
        complete: report.is_complete,
        results,
        unavailable: &report.unavailable,
        left_out: report.sweeps.iter().flat_map(|sweep| &sweep.left_out).collect(),
        advice: report.sweeps.iter().map(advice).collect(),
    };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

fn entry<'a>(report: &'a Report, workload: Workload, rows: &Rows, row: &Row) -> Entry<'a> {
    let is_a_faster_copy = matches!(row.strategy, Strategy::StagedCopy | Strategy::PinnedCopy);
    Entry {
        device: &report.machine.device,
        selector: &report.machine.selector,
        workload,
        strategy: row.strategy,
        bytes: rows.bytes,
        median_seconds: row.time.median,
        lower_quartile_seconds: row.time.lower,
        upper_quartile_seconds: row.time.upper,
        // A wrong result ends the run before it has a row.
        verified: true,
        samples: rows.samples,
        phases: row.phases.map(|phases| Phases {
            upload_seconds: phases.upload,
            kernel_seconds: phases.kernel,
            download_seconds: phases.download,
            resident_kernel_seconds: phases.resident,
            upload_speed_vs_plain: rows.upload_speedup(row.strategy).filter(|_| is_a_faster_copy),
            resident_speed_vs_device_array: rows.resident_speed(row.strategy),
        }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::bench::report::tests::report;

    #[test]
    fn what_was_not_measured_is_listed_with_its_reason() {
        let mut text = Vec::new();
        super::write(&report("none"), &mut text).unwrap();
        let document: Value = serde_json::from_slice(&text).unwrap();
        let left_out = json!([{"workload": "sparse", "bytes": 1 << 30, "reason": "none"}]);
        assert_eq!(document["left_out"], left_out);
        assert_eq!(
            document["unavailable"][0],
            json!({"strategy": "driver_shared", "reason": "none"})
        );
    }
}
