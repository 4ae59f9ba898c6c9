//! Running commands, and reporting them, as the seed decides.

use std::time::Duration;

use smallvec::SmallVec;
use usm_runtime::driver::Ticket;

use crate::ViolationKind::BrokenPromise;
use crate::command::Named;
use crate::state::State;

/// The most calls of `progress` in a row that may have no news of a busy lane.
const PATIENCE: u32 = 3;

impl State {
    /// Runs the next command of any lane that is ready. Says whether there was one.
    fn step(&mut self) -> bool {
        if self.is_paused || self.is_dead {
            return false;
        }
        let is_ready = |&index: &usize| {
            let lane = &self.lanes[index];
            lane.get(lane.executed + 1).is_some_and(|next| {
                self.lanes.iter().zip(&next.clock).all(|(other, &first)| other.executed >= first)
            })
        };
        let ready: SmallVec<[usize; 8]> = (0..self.lanes.len()).filter(is_ready).collect();
        self.random.choice(ready).map(|lane| self.execute_next(lane)).is_some()
    }

    fn execute_next(&mut self, index: usize) {
        let lane = &mut self.lanes[index];
        let command = &mut lane.unreported[(lane.executed - lane.reported) as usize];
        lane.executed += 1;
        let key = (index, lane.executed);
        let start = command.is_timed.then(|| self.origin.elapsed());
        for task in std::mem::take(&mut command.tasks).iter().filter(|_| !command.is_void) {
            // SAFETY: a command is void if it failed a check, or if its memory was freed. For
            // memory that is not this driver's, `Driver::enqueue` has the runtime's promise.
            if let Err(message) = unsafe { task.perform() } {
                self.panics.entry(key).or_insert(message);
            }
        }
        if let Some(start) = start {
            self.spans
                .insert(key, start..self.origin.elapsed().max(start + Duration::from_nanos(1)));
        }
    }

    /// How many signalled commands have not run.
    pub(crate) fn waiting(&self) -> usize {
        self.lanes.iter().map(|lane| (lane.issued() - lane.executed) as usize).sum()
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
        while self.lanes[ticket.lane].executed < ticket.number {
            if !self.step() {
                return false;
            }
        }
        true
    }

    /// Gets on with some work, and says how far a lane is complete.
    pub(crate) fn progress(&mut self, index: usize) -> u64 {
        self.run_some();
        let before = self.lanes[index].reported;
        if self.lanes[index].unreported.is_empty() {
            return before;
        }
        let is_overdue = self.lanes[index].stalls >= PATIENCE;
        if is_overdue {
            self.run_through(Ticket { lane: index, number: before + 1 });
        }
        let executed = self.lanes[index].executed;
        let number = if self.withholds_reports {
            before
        } else if self.habits.late_reports && !is_overdue {
            self.random.u64(before..=executed)
        } else {
            executed
        };
        let stalls = &mut self.lanes[index].stalls;
        *stalls = if number == before { stalls.saturating_add(1) } else { 0 };
        self.report(Ticket { lane: index, number });
        number
    }

    /// Counts a command that has run, and those before it in its lane, as reported complete.
    pub(crate) fn report(&mut self, last: Ticket) {
        while self.lanes[last.lane].reported < last.number
            && let Some(command) = self.lanes[last.lane].unreported.pop_front()
        {
            let lane = &mut self.lanes[last.lane];
            lane.reported += 1;
            lane.reported_clock = command.clock;
            if command.recordings.iter().any(|recording| recording.strong_count() == 0) {
                let name = Named(Ticket { number: lane.reported, ..last });
                self.judge::<()>(BrokenPromise.found(format!("{name} outlived its recording")));
            }
        }
    }
}
