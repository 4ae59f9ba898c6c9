//! Runs cases one at a time, since some look at a whole device's memory.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use usm::{Device, DeviceKind, Queue};

use crate::Case;
use crate::support::is_small;

/// A case that takes longer than this has hung. PoCL 3.1 needs minutes to compile one of the kernels.
const TIME_LIMIT: Duration = Duration::from_secs(900);

/// The case that fills more than 4 GiB. It has no small form.
const TOUCHES_4_GIB: &str = "runtime::limits::a_range_has_more_than_four_gibibytes";

/// The case that launches more than 2³² work-items. It has no small form either.
pub const RUNS_4_BILLION_ITEMS: &str = "runtime::ranges::a_range_of_more_than_four_billion_items";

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

/// What became of a case.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// It held.
    Passed,
    /// It did not, in this way.
    Failed(String),
    /// It was not run, for this reason.
    Skipped(String),
}

/// A device, and the part of the suite to run on it.
#[derive(Clone, Debug)]
pub struct Selection {
    /// The device.
    pub device: Device,
    /// What the names of its cases start with.
    pub prefix: &'static str,
    /// The full names of cases that cost too much there, and are reported as skipped.
    pub too_costly: &'static [&'static str],
}

impl Selection {
    /// Every case that the device can afford. A CPU skips the one that would take 4 GiB of the host's
    /// own memory, and a small run skips the two that have no small form.
    pub fn whole(device: Device) -> Self {
        let too_costly: &[_] = match device.kind() {
            _ if is_small() => &[TOUCHES_4_GIB, RUNS_4_BILLION_ITEMS],
            DeviceKind::Cpu => &[TOUCHES_4_GIB],
            _ => &[],
        };
        Self { device, prefix: "", too_costly }
    }

    /// Runs one case. If it takes longer than `limit`, it fails and is left running.
    pub fn attempt(&self, case: &Case, limit: Duration) -> Outcome {
        if let Some(lacking) = case.needs.filter(|&needed| !self.device.supports(needed)) {
            Outcome::Skipped(format!("the device lacks {lacking:?}"))
        } else if self.too_costly.contains(&case.name()) {
            Outcome::Skipped("it costs too much on this device".into())
        } else {
            // After each launch, Oclgrind goes over every byte that is allocated.
            if is_small() {
                self.device.trim();
            }
            attempt(case, &self.device, limit).map_or_else(Outcome::Failed, |()| Outcome::Passed)
        }
    }
}

/// Many cases fault on purpose, which on the host is a panic in one of the library's threads.
pub fn silence_planned_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !matches!(
            std::thread::current().name(),
            Some("usm-kernel" | "usm-stream" | "usm-host-task")
        ) {
            report(panic);
        }
    }));
}

/// Runs the cases, and prints what became of each that did not pass.
pub fn run(selections: &[Selection], cases: &[Case]) -> Tally {
    silence_planned_panics();
    let mut tally = Tally::default();
    for selection in selections {
        let Selection { device, prefix, .. } = selection;
        let cases: Vec<_> = cases.iter().filter(|case| case.name.starts_with(prefix)).collect();
        println!("{} cases on {} ({})", cases.len(), device.name(), device.driver());
        for case in cases {
            match selection.attempt(case, TIME_LIMIT) {
                Outcome::Passed => tally.passed += 1,
                Outcome::Failed(problem) => {
                    println!("  FAILED {}: {problem}", case.name);
                    tally.failed += 1;
                }
                Outcome::Skipped(reason) => {
                    println!("  skipped {}: {reason}", case.name);
                    tally.skipped += 1;
                }
            }
        }
    }
    println!(
        "conformance: {} passed, {} failed, {} skipped",
        tally.passed, tally.failed, tally.skipped
    );
    tally
}

fn attempt(case: &Case, device: &Device, limit: Duration) -> Result<(), String> {
    let ((sender, outcome), run, device) = (mpsc::channel(), case.run, device.clone());
    // The final wait also fails a case that leaves a failure unreported.
    let body =
        move || sender.send(Queue::new(&device).and_then(|q| run(&q).and_then(|()| q.wait())));
    let thread = std::thread::Builder::new().name(case.name.clone()).spawn(body);
    let thread = thread.map_err(|error| error.to_string())?;
    match outcome.recv_timeout(limit) {
        Ok(result) => result.map_err(|error| format!("{error:?}")),
        Err(RecvTimeoutError::Disconnected) => {
            // The panic hook has printed all of it, and a comparison of arrays can be very long.
            let message = thread.join().err().map(|panic| usm::__private::panic_message(&*panic));
            Err(format!("it panicked: {:.400}", message.unwrap_or_default()))
        }
        Err(RecvTimeoutError::Timeout) => Err(format!("it did not end within {limit:?}")),
    }
}
