//! Running commands, and reporting them, as the seed decides.

use std::time::Duration;

use smallvec::SmallVec;
use usm_runtime::driver::Ticket;

use crate::ViolationKind::BrokenPromise;
use crate::command::Named;
use crate::state::State;

/// The most calls of `progress` in a row that may have no news of a busy stream.
const PATIENCE: u32 = 3;

impl State {
    /// Runs the next command of any stream that is ready. Says whether there was one.
    fn step(&mut self) -> bool {
        if self.is_paused || self.is_dead {
            return false;
        }
        let is_ready = |&index: &usize| {
            let stream = &self.streams[index];
            stream.get(stream.executed + 1).is_some_and(|next| {
                self.streams.iter().zip(&next.clock).all(|(other, &first)| other.executed >= first)
            })
        };
        let ready: SmallVec<[usize; 8]> = (0..self.streams.len()).filter(is_ready).collect();
        self.random.choice(ready).map(|stream| self.execute_next(stream)).is_some()
    }

    fn execute_next(&mut self, index: usize) {
        let stream = &mut self.streams[index];
        let command = &mut stream.unreported[(stream.executed - stream.reported) as usize];
        stream.executed += 1;
        let key = (index, stream.executed);
        let start = command.is_timed.then(|| self.origin.elapsed());
        for task in std::mem::take(&mut command.tasks).iter().filter(|_| !command.is_void) {
            // SAFETY: a command is void if it failed a check, or if its memory was freed. For
            // memory that is not this driver's, `Driver::enqueue` has the runtime's promise.
            for (record, message) in unsafe { task.perform() } {
                self.panics.insert((key.0, key.1, record), message);
            }
        }
        if let Some(start) = start {
            self.spans
                .insert(key, start..self.origin.elapsed().max(start + Duration::from_nanos(1)));
        }
    }

    /// How many signalled commands have not run.
    pub(crate) fn waiting(&self) -> usize {
        self.streams.iter().map(|stream| (stream.issued() - stream.executed) as usize).sum()
    }

    /// Runs none, a few or many of the commands that are waiting.
    pub(crate) fn run_some(&mut self) {
        let waiting = self.waiting();
        let most = if self.random.u8(..4) == 0 { waiting } else { waiting.min(2) };
        for _ in 0..self.random.usize(..=most) {
            self.step();
        }
    }

    /// Runs commands, in any order, until this one has run. Says whether it has.
    pub(crate) fn run_through(&mut self, ticket: Ticket) -> bool {
        while self.streams[ticket.stream].executed < ticket.number {
            if !self.step() {
                return false;
            }
        }
        true
    }

    /// Gets on with some work, and says how far a stream is complete.
    pub(crate) fn progress(&mut self, index: usize) -> u64 {
        self.run_some();
        let before = self.streams[index].reported;
        if self.streams[index].unreported.is_empty() {
            return before;
        }
        let is_overdue = self.streams[index].stalls >= PATIENCE;
        if is_overdue {
            self.run_through(Ticket { stream: index, number: before + 1 });
        }
        let executed = self.streams[index].executed;
        let number = if self.withholds_reports {
            before
        } else if self.habits.late_reports && !is_overdue {
            self.random.u64(before..=executed)
        } else {
            executed
        };
        let stalls = &mut self.streams[index].stalls;
        *stalls = if number == before { stalls.saturating_add(1) } else { 0 };
        self.report(Ticket { stream: index, number });
        number
    }

    /// Counts a command that has run, and those before it in its stream, as reported complete.
    pub(crate) fn report(&mut self, last: Ticket) {
        while self.streams[last.stream].reported < last.number
            && let Some(command) = self.streams[last.stream].unreported.pop_front()
        {
            let stream = &mut self.streams[last.stream];
            stream.reported += 1;
            stream.reported_clock = command.clock;
            if command.recordings.iter().any(|recording| recording.strong_count() == 0) {
                let name = Named(Ticket { number: stream.reported, ..last });
                self.judge::<()>(BrokenPromise.found(format!("{name} outlived its recording")));
            }
        }
    }
}
