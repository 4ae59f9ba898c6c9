//! The device, as a test controls and watches it.

use std::fmt;

use usm_runtime::Info;
use usm_runtime::sync::{Condvar, Mutex};

use crate::builder::CompileHook;
use crate::state::State;
use crate::{Builder, Counts, Failure, Logged, Mode, Violation};

/// A simulated device. It is the [`Driver`](usm_runtime::driver::Driver) too.
pub struct Simulated {
    pub(crate) info: Info,
    pub(crate) on_compile: Option<Box<CompileHook>>,
    pub(crate) state: Mutex<State>,
    /// Told when the device resumes or dies.
    pub(crate) changed: Condvar,
}

impl Simulated {
    /// Starts to describe a device with this memory mode.
    pub fn builder(mode: Mode) -> Builder {
        Builder::new(mode)
    }

    pub(crate) fn new(builder: Builder) -> Self {
        let state = Mutex::new(State::new(&builder));
        Self {
            info: builder.info,
            on_compile: builder.on_compile,
            state,
            changed: Condvar::default(),
        }
    }

    /// Runs nothing until [`resume`](Self::resume), as if the work were long. A wait for a command
    /// that has not run blocks until then.
    pub fn pause(&self) {
        self.state.lock().is_paused = true;
    }

    /// Goes on running commands, but reports none complete until [`resume`](Self::resume).
    pub fn withhold_reports(&self) {
        self.state.lock().withholds_reports = true;
    }

    /// Runs and reports commands again.
    pub fn resume(&self) {
        self.resume_work();
        self.resume_reports();
    }

    /// Ends only a [`pause`](Self::pause).
    pub fn resume_work(&self) {
        self.state.lock().is_paused = false;
        self.changed.notify_all();
    }

    /// Ends only [`withhold_reports`](Self::withhold_reports).
    pub fn resume_reports(&self) {
        self.state.lock().withholds_reports = false;
        self.changed.notify_all();
    }

    /// Loses the device. What is in flight never runs, and waits and later work fail.
    pub fn die(&self) {
        let mut state = self.state.lock();
        (state.is_dead, state.excuses_junk) = (true, true);
        self.changed.notify_all();
    }

    /// Whether it has died, by [`die`](Self::die) or by an injected failure.
    pub fn is_dead(&self) -> bool {
        self.state.lock().is_dead
    }

    /// Makes a later call fail. Several failures may be waiting at once.
    pub fn inject(&self, failure: Failure) {
        self.state.lock().failures.0.push(failure);
    }

    /// Stops judging whether copies are current.
    ///
    /// After a command was refused or lost, those that depend on it may move or read junk, which
    /// is never shown. The device excuses that by itself when the failure is its own. Call this
    /// when it shares arrays with another device that is to fail.
    pub fn excuse_junk(&self) {
        self.state.lock().excuses_junk = true;
    }

    /// The misuses so far, oldest first. Only the first few dozen are kept.
    pub fn violations(&self) -> Vec<Violation> {
        self.state.lock().violations.clone()
    }

    /// What the device has been asked to do, and what it holds.
    pub fn counts(&self) -> Counts {
        let state = self.state.lock();
        let commands_in_flight = state.streams.iter().map(|stream| stream.unreported.len()).sum();
        Counts { commands_in_flight, commands_waiting: state.waiting(), ..state.counts }
    }

    /// Takes what the device has accepted since the last call, in order.
    ///
    /// # Panics
    ///
    /// Unless the device is [`logged`](Builder::logged).
    pub fn log(&self) -> Vec<Logged> {
        std::mem::take(self.state.lock().log.as_mut().expect("the device keeps no log"))
    }
}

impl fmt::Debug for Simulated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Simulated").field(&self.info.name).finish()
    }
}
