//! Runs cases one at a time, since some look at a whole device's memory.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use usm::{Device, Queue};

use crate::Case;

/// A case that takes longer than this has hung.
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// How many cases ended in each way.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// They held.
    pub passed: usize,
    /// They returned an error, panicked or hung.
    pub failed: usize,
    /// The device lacks a capability that they need, or they cost too much on it.
    pub skipped: usize,
}

/// A device, and the part of the suite to run on it.
#[derive(Clone, Debug)]
pub struct Selection {
    /// The device.
    pub device: Device,
    /// What the names of its cases start with.
    pub prefix: &'static str,
    /// The full names of cases that cost too much there, and are skipped aloud.
    pub too_costly: &'static [&'static str],
}

impl Selection {
    /// Every case.
    pub fn whole(device: Device) -> Self {
        Self { device, prefix: "", too_costly: &[] }
    }
}

/// Runs the cases whose names contain one of `filters`, or all if there is none, and prints what
/// became of each that did not pass.
pub fn run(selections: &[Selection], filters: &[String]) -> Tally {
    // Many cases fault on purpose, which on the host is a panic in one of the library's threads.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !matches!(
            std::thread::current().name(),
            Some("usm-kernel" | "usm-lane" | "usm-host-task")
        ) {
            report(panic);
        }
    }));

    let mut cases = crate::cases();
    cases.retain(|case| {
        filters.is_empty() || filters.iter().any(|filter| case.name.contains(filter))
    });
    let mut tally = Tally::default();
    for Selection { device, prefix, too_costly } in selections {
        let cases: Vec<_> = cases.iter().filter(|case| case.name.starts_with(prefix)).collect();
        println!("{} cases on {} ({})", cases.len(), device.name(), device.driver());
        for case in cases {
            if let Some(lacking) = case.needs.filter(|&needed| !device.supports(needed)) {
                println!("  skipped {}: the device lacks {lacking:?}", case.name);
                tally.skipped += 1;
            } else if too_costly.contains(&case.name.as_str()) {
                println!("  skipped {}: it costs too much on this device", case.name);
                tally.skipped += 1;
            } else if let Err(problem) = attempt(case, device) {
                println!("  FAILED {}: {problem}", case.name);
                tally.failed += 1;
            } else {
                tally.passed += 1;
            }
        }
    }
    println!(
        "conformance: {} passed, {} failed, {} skipped",
        tally.passed, tally.failed, tally.skipped
    );
    tally
}

fn attempt(case: &Case, device: &Device) -> Result<(), String> {
    let ((sender, outcome), run, device) = (mpsc::channel(), case.run, device.clone());
    // The final wait also fails a case that leaves a failure unreported.
    let body =
        move || sender.send(Queue::new(&device).and_then(|q| run(&q).and_then(|()| q.wait())));
    std::thread::Builder::new()
        .name(case.name.clone())
        .spawn(body)
        .map_err(|error| error.to_string())?;
    match outcome.recv_timeout(TIME_LIMIT) {
        Ok(result) => result.map_err(|error| format!("{error:?}")),
        Err(RecvTimeoutError::Disconnected) => Err("it panicked".into()),
        Err(RecvTimeoutError::Timeout) => Err(format!("it did not end within {TIME_LIMIT:?}")),
    }
}
