//! Showing a report while it grows, so that a run that ends early keeps what it measured.

mod csv;
mod html;
mod json;
mod plot;
mod table;

use std::io::{self, Write};

use super::report::Report;
pub(super) use html::Page;

/// What has just been added to the report.
#[derive(Clone, Copy)]
pub(super) enum News {
    Start,
    /// A workload, with no sizes yet.
    Sweep,
    Size,
    /// The last workload has all its sizes.
    SweepEnd,
    End,
}

/// What goes to standard output.
#[derive(Clone, Copy)]
pub(super) enum Format {
    Table,
    Csv,
    Json,
}

impl Format {
    pub(super) fn write(self, news: News, report: &Report, out: &mut impl Write) -> io::Result<()> {
        match (self, news) {
            (Self::Table, _) => table::write(news, report, out),
            (Self::Csv, _) => csv::write(news, report, out),
            (Self::Json, News::End) => json::write(report, out),
            (Self::Json, _) => Ok(()),
        }
    }
}
