//! All that changes in a device. One lock guards it, and work runs under that lock.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use usm_runtime::driver::Ticket;
use usm_runtime::{Because, ErrorKind, Result};

use crate::builder::Habits;
use crate::command::{Named, Stream};
use crate::copies::Copies;
use crate::failure::Failures;
use crate::heap::Heap;
use crate::violation::Verdict;
use crate::{Builder, Call, Counts, Logged, Violation};

/// One mistake in a loop would otherwise fill the memory, and the test's output.
const MOST_VIOLATIONS: usize = 32;

pub(crate) struct State {
    pub(crate) habits: Habits,
    pub(crate) random: fastrand::Rng,
    pub(crate) heap: Heap,
    pub(crate) copies: Copies,
    pub(crate) streams: Vec<Stream>,
    /// The message of each panic, by the stream, the command's number and the fault record, until
    /// it is taken.
    pub(crate) panics: BTreeMap<(usize, u64, usize), String>,
    /// When each timed command ran, by its stream and number, until that is taken.
    pub(crate) spans: BTreeMap<(usize, u64), Range<Duration>>,
    pub(crate) origin: Instant,
    pub(crate) is_paused: bool,
    pub(crate) withholds_reports: bool,
    pub(crate) is_dead: bool,
    /// Set once commands may rightly read what a failed one never wrote.
    pub(crate) excuses_junk: bool,
    pub(crate) failures: Failures,
    pub(crate) counts: Counts,
    pub(crate) log: Option<Vec<Logged>>,
    pub(crate) violations: Vec<Violation>,
}

impl State {
    pub(crate) fn new(builder: &Builder) -> Self {
        let streams = builder.info.streams();
        Self {
            habits: builder.habits,
            random: fastrand::Rng::with_seed(builder.seed),
            heap: Heap::new(builder.info.has_context_memory),
            copies: Copies::default(),
            streams: (0..streams).map(|_| Stream::new(streams)).collect(),
            panics: BTreeMap::new(),
            spans: BTreeMap::new(),
            origin: Instant::now(),
            is_paused: false,
            withholds_reports: false,
            is_dead: false,
            excuses_junk: false,
            failures: Failures::default(),
            counts: Counts::default(),
            log: builder.logs.then(Vec::new),
            violations: Vec::new(),
        }
    }

    /// Counts a call, and fails it if a test has asked for that or the device is dead.
    pub(crate) fn begin(&mut self, call: Call) -> Result<()> {
        self.counts.calls[call as usize] += 1;
        if let Some(error) = self.failures.strike(call) {
            self.counts.injected_failures += 1;
            self.is_dead |= call.loses_the_device();
            self.excuses_junk |= self.is_dead || matches!(call, Call::Time | Call::Enqueue);
            return Err(error);
        }
        if matches!(call, Call::Free | Call::TakeSpan) { Ok(()) } else { self.check_alive() }
    }

    pub(crate) fn check_alive(&self) -> Result<()> {
        if self.is_dead {
            return Err(ErrorKind::DeviceLost.because("the simulated device has died"));
        }
        Ok(())
    }

    pub(crate) fn note(&mut self, entry: Logged) {
        self.counts.note(entry);
        if let Some(log) = &mut self.log {
            log.push(entry);
        }
    }

    /// Records the violation, if there is one.
    pub(crate) fn judge<T>(&mut self, verdict: Verdict<T>) -> Option<T> {
        let has_room = self.violations.len() < MOST_VIOLATIONS;
        verdict.map_err(|violation| self.violations.extend(has_room.then_some(violation))).ok()
    }

    /// Records a violation by an open command, if there is one, and voids that.
    pub(crate) fn judge_command(&mut self, ticket: Ticket, verdict: Verdict) {
        if let Err(Violation { kind, message }) = verdict {
            self.judge::<()>(kind.found(format!("{}: {message}", Named(ticket))));
            if let Some(stream) = self.streams.get_mut(ticket.stream) {
                stream.open.is_void = true;
            }
        }
    }
}
