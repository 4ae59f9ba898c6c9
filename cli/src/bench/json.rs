//! The report as JSON. Its keys are part of the command line's promise: add, but never rename.

use std::io::{self, Write};

use serde::Serialize;

use super::report::{LeftOut, Report};
use super::strategy::Strategy;
use super::workload;

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    results: Vec<Entry<'a>>,
    left_out: &'a [LeftOut],
}

#[derive(Serialize)]
struct Entry<'a> {
    device: &'a str,
    selector: String,
    workload: &'static str,
    strategy: Strategy,
    bytes: usize,
    median_seconds: f64,
    verified: bool,
    samples: usize,
    upload_seconds: f64,
    kernel_seconds: f64,
    download_seconds: f64,
    resident_kernel_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    upload_speed_vs_plain: Option<f64>,
    resident_speed_vs_device_array: f64,
}

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let rows = report.sizes.iter().flat_map(|size| size.rows.iter().map(move |row| (size, row)));
    let results = rows.map(|(size, row)| Entry {
        device: report.device.name(),
        selector: report.device.selector(),
        workload: workload::NAME,
        strategy: row.strategy,
        bytes: size.bytes,
        median_seconds: row.total,
        // A wrong result ends the run before there is a report.
        verified: true,
        samples: row.samples,
        upload_seconds: row.upload,
        kernel_seconds: row.kernel,
        download_seconds: row.download,
        resident_kernel_seconds: row.resident,
        upload_speed_vs_plain: matches!(row.strategy, Strategy::StagedCopy | Strategy::PinnedCopy)
            .then(|| size.upload_speedup(row.strategy)),
        resident_speed_vs_device_array: size.resident_speed(row.strategy),
    });
    let document = Document { format: 1, results: results.collect(), left_out: &report.left_out };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}
