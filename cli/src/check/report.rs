//! The report. The keys of its JSON are part of the command line's promise: add, but never rename.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::protocol::{Absence, Found, Outcome, Target};

#[derive(Serialize)]
pub(super) struct Case {
    name: String,
    outcome: Outcome,
    #[serde(skip_serializing_if = "String::is_empty")]
    detail: String,
}

impl Case {
    pub(super) fn new(name: &str, (outcome, detail): (Outcome, String)) -> Self {
        Self { name: name.into(), outcome, detail }
    }

    pub(super) fn is_failure(&self) -> bool {
        !matches!(self.outcome, Outcome::Passed | Outcome::Skipped)
    }

    /// Its module, to a depth of two.
    fn area(&self) -> &str {
        let ends = self.name.match_indices("::").take(2);
        &self.name[..ends.last().map_or(0, |(end, _)| end)]
    }

    fn write(&self, place: &str, out: &mut impl Write) -> io::Result<()> {
        let word = match self.outcome {
            Outcome::Crashed => "CRASHED",
            Outcome::TimedOut => "TIMED OUT",
            _ => "FAILED",
        };
        writeln!(out, "{place} {word} {}: {}", self.name, self.detail.replace('\n', "\n      "))
    }
}

pub(super) struct Run {
    pub(super) target: Target,
    pub(super) cases: Vec<Case>,
}

pub(super) struct Report {
    pub(super) runs: Vec<Run>,
    absences: Vec<Absence>,
    /// Set if not even the devices could be listed.
    discovery: Option<Case>,
}

/// How many passed, failed and were skipped.
fn tally<'a>(cases: impl IntoIterator<Item = &'a Case>) -> [usize; 3] {
    let mut counts = [0; 3];
    for case in cases {
        match case.outcome {
            Outcome::Passed => counts[0] += 1,
            Outcome::Failed | Outcome::Crashed | Outcome::TimedOut => counts[1] += 1,
            Outcome::Skipped => counts[2] += 1,
        }
    }
    counts
}

fn cell([passed, failed, skipped]: [usize; 3]) -> String {
    match (passed, failed, skipped) {
        (0, 0, _) => "-".into(),
        (_, 0, 0) => "ok".into(),
        (_, 0, _) => "ok*".into(),
        _ => format!("{failed} FAIL"),
    }
}

impl Report {
    pub(super) fn new(found: Result<Found, Case>) -> Self {
        let (Found { targets, absences }, discovery) = match found {
            Ok(found) => (found, None),
            Err(case) => (Found::default(), Some(case)),
        };
        let runs = targets.into_iter().map(|target| Run { target, cases: Vec::new() }).collect();
        Self { runs, absences, discovery }
    }

    fn cases(&self) -> impl Iterator<Item = &Case> {
        self.runs.iter().flat_map(|run| &run.cases).chain(&self.discovery)
    }

    pub(super) fn failures(&self) -> usize {
        tally(self.cases())[1]
    }

    pub(super) fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let describe = |Run { target, cases }: &Run| {
            let ([passed, failed, skipped], Target { device, driver, selector, mode, memory, .. }) =
                (tally(cases), target);
            json!({
                "device": device, "driver": driver, "selector": selector, "mode": mode, "memory_mode": memory,
                "passed": passed, "failed": failed, "skipped": skipped, "cases": cases,
            })
        };
        let document = json!({
            "format": 1,
            "version": env!("CARGO_PKG_VERSION"),
            "system": system(),
            "small": usm_conformance::is_small(),
            "ok": self.failures() == 0,
            "runs": Vec::from_iter(self.runs.iter().map(describe)),
            "absences": self.absences,
            "discovery": self.discovery,
        });
        serde_json::to_writer_pretty(&mut *out, &document)?;
        writeln!(out)
    }

    pub(super) fn write_matrix(&self, out: &mut impl Write) -> io::Result<()> {
        let small = if usm_conformance::is_small() { ", at small sizes" } else { "" };
        writeln!(out, "usm {} on {}{small}\n", env!("CARGO_PKG_VERSION"), system())?;
        let numbered = || (1..).map(|number| format!("[{number}]")).zip(&self.runs);
        for (place, Run { target: Target { selector, device, driver, mode, memory, .. }, .. }) in
            numbered()
        {
            let mode = mode.as_ref().map(|mode| format!(" ({mode})")).unwrap_or_default();
            writeln!(out, "{place} {selector}  {device}; {driver}; {memory}{mode}")?;
        }
        for Absence { backend, reason } in &self.absences {
            writeln!(out, "{backend}  absent: {reason}")?;
        }
        if let Some(case) = &self.discovery {
            case.write("Listing the devices", out)?;
            writeln!(
                out,
                "To find the driver, give OCL_ICD_VENDORS a folder with one of its files at a time."
            )?;
        } else {
            self.write_grid(out)?;
        }

        for (place, run) in numbered() {
            let mut reasons = BTreeMap::<_, usize>::new();
            for case in run.cases.iter().filter(|case| case.outcome == Outcome::Skipped) {
                *reasons.entry(&case.detail).or_default() += 1;
            }
            reasons.iter().try_for_each(|(reason, count)| {
                writeln!(out, "{place} skipped {count}: {reason}")
            })?;
            run.cases
                .iter()
                .filter(|case| case.is_failure())
                .try_for_each(|case| case.write(&place, out))?;
        }
        let [passed, failed, skipped] = tally(self.cases());
        writeln!(out, "check: {passed} passed, {failed} failed, {skipped} skipped")
    }

    fn write_grid(&self, out: &mut impl Write) -> io::Result<()> {
        let mut row = |label: &str, cell: &dyn Fn(usize, &Run) -> String| {
            let cells: String = self
                .runs
                .iter()
                .enumerate()
                .map(|(i, run)| format!("{:>8}", cell(i, run)))
                .collect();
            writeln!(out, "{label:<22}{cells}")
        };
        row("\n                      ", &|index, _| format!("[{}]", index + 1))?;
        let mut areas = Vec::new();
        for area in self.cases().map(Case::area) {
            if !areas.contains(&area) {
                areas.push(area);
                row(area, &|_, run| {
                    cell(tally(run.cases.iter().filter(|case| case.area() == area)))
                })?;
            }
        }
        writeln!(out, "\n(* some cases were skipped; - all were)")
    }
}

fn system() -> String {
    format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)
}
