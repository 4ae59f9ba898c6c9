//! The device, as the runtime calls it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;
use usm_ir as ir;
use usm_language::chain::Code;
use usm_runtime::audit::{Auditor, Store, Touch};
use usm_runtime::driver::library::Library;
use usm_runtime::driver::{Allocation, Driver, Location, Native, Operation, Sink, Space, Ticket};
use usm_runtime::sync::MutexGuard;
use usm_runtime::{Because, Error, ErrorKind, Info, Result};

use crate::ViolationKind::BrokenPromise;
use crate::command::Named;
use crate::kernel::{Program, check_needs};
use crate::library::Absent;
use crate::state::State;
use crate::task::{Recording, Task};
use crate::translations::Translations;
use crate::{Call, Logged, Simulated};

/// The error of a call that is a violation and has nothing to return.
fn misuse() -> Error {
    ErrorKind::Driver.because("the simulated device was misused")
}

impl Simulated {
    /// Locks the state for a call, unless the call is to fail.
    fn begin(&self, call: Call) -> Result<MutexGuard<'_, State>> {
        let mut state = self.state.lock();
        state.begin(call).inspect_err(|_| self.changed.notify_all())?;
        Ok(state)
    }

    fn until_complete(&self, ticket: Ticket) -> Result<()> {
        let mut state = self.begin(Call::Wait)?;
        let verdict = state.check_signalled(ticket);
        state.judge(verdict).ok_or_else(misuse)?;
        if state.streams[ticket.stream].reported < ticket.number {
            state.counts.host_waits += 1;
            state = self.changed.wait_while(state, |state| {
                !state.is_dead && (!state.run_through(ticket) || state.withholds_reports)
            });
            state.check_alive()?;
            state.report(ticket);
        }
        Ok(())
    }

    /// Blocks until all that is signalled now has run, or the device has died.
    fn until_idle<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let streams = state.streams.iter().enumerate();
        let last: SmallVec<[Ticket; 4]> =
            streams.map(|(stream, own)| Ticket { stream, number: own.issued() }).collect();
        self.changed.wait_while(state, |state| {
            !state.is_dead && !last.iter().all(|&ticket| state.run_through(ticket))
        })
    }
}

// SAFETY: a command is reported only after it has run, under the lock that the report is read
// under; and `progress` runs a stream's next command after a few calls at most.
unsafe impl Driver for Simulated {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        let (state, most) = (&mut *self.begin(Call::Allocate)?, self.info.max_allocation);
        if !(1..=most).contains(&bytes) {
            let message =
                format!("an allocation has {bytes} bytes, and the limits are 1 and {most}");
            return state.judge(BrokenPromise.found(message)).ok_or_else(misuse);
        }
        let room = match space {
            Space::Host => state.habits.pinned_limit.unwrap_or(usize::MAX),
            Space::Device => self.info.memory,
        };
        let fits = bytes <= room - *state.counts.bytes_in(space);
        let reuse = state.habits.reuses_addresses;
        let allocation = fits.then(|| state.heap.allocate(space, bytes, reuse)).flatten();
        allocation.inspect(|_| state.note(Logged::Allocate(space, bytes))).ok_or_else(|| {
            ErrorKind::OutOfMemory.because(format!("there is no room for {bytes} bytes"))
        })
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        let mut state = self.state.lock();
        let outcome = state.begin(Call::Free);
        let serial = state.heap.to_free(allocation).map(|block| block.serial);
        let Some(serial) = state.judge(serial) else { return outcome };
        let verdict = state.check_unused(allocation, serial);
        state.judge(verdict);
        state.heap.free(allocation.address);
        state.copies.vacate(allocation.address);
        if state.habits.free_waits_for_idle {
            state = self.until_idle(state);
        }
        state.note(Logged::Free(allocation.space, allocation.bytes));
        outcome
    }

    fn compile(&self, code: &Code, kernel: &ir::Kernel) -> Result<Box<Native>> {
        self.begin(Call::Compile)?.judge(check_needs(kernel, &self.info));
        self.on_compile.iter().try_for_each(|hook| hook(code, kernel))?;
        Ok(Box::new(Arc::new(Program::new(code, kernel))))
    }

    fn group_limit(&self, _: &Native) -> usize {
        self.state.lock().habits.group_limit.unwrap_or(usize::MAX)
    }

    fn order(&self, stream: usize, after: Ticket) -> Result<()> {
        let mut state = self.begin(Call::Order)?;
        let number = state.stream(stream).map_or(0, |stream| stream.issued() + 1);
        let verdict = state.order(stream, after);
        state.judge_command(Ticket { stream, number }, verdict);
        Ok(())
    }

    fn time(&self, ticket: Ticket) -> Result<()> {
        let mut state = self.begin(Call::Time)?;
        let verdict = state.time(ticket);
        state.judge_command(ticket, verdict);
        Ok(())
    }

    fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>> {
        let mut state = self.begin(Call::TakeSpan)?;
        if !state.stream(ticket.stream).is_ok_and(|stream| stream.reported >= ticket.number) {
            let message = format!("{} is asked for its span before it is complete", Named(ticket));
            return state.judge(BrokenPromise.found(message)).ok_or_else(misuse);
        }
        state.spans.remove(&(ticket.stream, ticket.number)).ok_or_else(Ticket::untimed)
    }

    unsafe fn record(
        &self,
        list: &mut dyn FnMut(&mut Sink<'_>) -> Result<()>,
    ) -> Result<Option<Box<Native>>> {
        if !self.begin(Call::Record)?.habits.native_recordings {
            return Ok(None);
        }
        let mut tasks = Vec::new();
        list(&mut |operation| {
            let task = Task::new(operation)?;
            self.state.lock().judge(task.check_form(&self.info));
            tasks.push(task);
            Ok(())
        })?;
        Ok(Some(Box::new(Recording(tasks.into()))))
    }

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        let mut state = self.begin(Call::Enqueue)?;
        let verdict = match operation {
            Operation::Replay(native) => state.replay(
                &self.info,
                ticket,
                native.downcast_ref().ok_or_else(Operation::foreign)?,
            ),
            _ => state.enqueue(&self.info, ticket, Task::new(operation)?),
        };
        state.judge_command(ticket, verdict);
        Ok(())
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        let mut state = self.begin(Call::Signal)?;
        state.signal(ticket);
        if !state.habits.needs_flush && state.random.bool() {
            state.run_some();
        }
        Ok(())
    }

    fn progress(&self, stream: usize) -> Result<u64> {
        let mut state = self.begin(Call::Progress)?;
        let verdict = state.stream(stream).map(drop);
        state.judge(verdict).map(|()| state.progress(stream)).ok_or_else(misuse)
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.until_complete(ticket).inspect_err(|_| self.state.lock().give_up(ticket))
    }

    fn take_panic(&self, ticket: Ticket, record: usize) -> Option<String> {
        self.state.lock().panics.remove(&(ticket.stream, ticket.number, record))
    }

    fn library(&self) -> Option<&dyn Library> {
        Some(&Absent)
    }

    fn auditor(&self) -> Option<&dyn Auditor> {
        Some(self)
    }
}

impl Auditor for Simulated {
    fn translations(&self) -> &dyn Store {
        &Translations
    }

    fn command(&self, ticket: Ticket, touch: Touch) {
        let mut state = self.state.lock();
        // A dead device takes no more commands, so this one will touch nothing.
        if !state.is_dead {
            let verdict = state.touch_in_command(ticket, touch);
            state.judge_command(ticket, verdict);
        }
    }

    fn fresh(&self, at: Location) {
        let mut state = self.state.lock();
        let verdict = state.copyable(at, 1);
        if let Some(block) = state.judge(verdict).flatten() {
            state.copies.vacate(block);
        }
    }

    fn elsewhere(&self, touch: Touch) {
        let mut state = self.state.lock();
        let verdict = state.touch_elsewhere(&self.info, touch).or_else(|violation| {
            violation.kind.found(format!("the host or another device: {}", violation.message))
        });
        state.judge(verdict);
    }
}
