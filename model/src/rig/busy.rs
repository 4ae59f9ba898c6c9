//! Which allocations a device was busy with when it was lost. Only those may leak.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use usm_ir as ir;
use usm_language::chain::Code;
use usm_runtime::audit::{Auditor, Store, Touch};
use usm_runtime::driver::{Allocation, Driver, Location, Native, Operation, Sink, Space, Ticket};
use usm_runtime::sync::Mutex;
use usm_runtime::{Info, Result};
use usm_simulated::Simulated;

/// The allocations of some devices, and the commands that touch them. One device's command may
/// touch another's host memory.
#[derive(Default)]
pub(crate) struct Ledger(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// By address, each with its device.
    allocations: HashMap<usize, (usize, usize)>,
    /// The device, command and address of each access that `progress` has not reported complete.
    /// One with no address counts as reaching every allocation of its device.
    accesses: Vec<(usize, Ticket, Option<usize>)>,
    /// The device of each command that failed before it said what it touches.
    unannounced: Vec<usize>,
    /// The device and the bytes of each allocation that was refused.
    refused: Vec<(usize, usize)>,
}

impl Ledger {
    /// The sizes of the allocations of `device` that no lost device is known to be busy with.
    pub(crate) fn idle_blocks(&self, device: usize, lost: &[bool]) -> Vec<usize> {
        let Entries { allocations, accesses, .. } = &*self.0.lock();
        let idle = allocations.iter().filter(|&(&start, &(owner, bytes))| {
            let within = start..start + bytes;
            owner == device
                && !accesses.iter().any(|(user, _, at)| {
                    lost[*user] && at.map_or(*user == owner, |at| within.contains(&at))
                })
        });
        idle.map(|(_, &(_, bytes))| bytes).collect()
    }

    /// Whether `device` has refused an allocation of this size.
    pub(crate) fn has_refused(&self, device: usize, bytes: usize) -> bool {
        self.0.lock().refused.contains(&(device, bytes))
    }

    /// How many commands of lost devices have blocks that are not known.
    pub(crate) fn unannounced(&self, lost: &[bool]) -> usize {
        self.0.lock().unannounced.iter().filter(|&&device| lost[device]).count()
    }
}

/// A simulated device that keeps a [`Ledger`].
pub(crate) struct Watched {
    inner: Arc<Simulated>,
    index: usize,
    ledger: Arc<Ledger>,
}

impl Watched {
    pub(crate) fn new(inner: Arc<Simulated>, index: usize, ledger: &Arc<Ledger>) -> Self {
        Self { inner, index, ledger: ledger.clone() }
    }

    /// Passes on the result of a call that comes before a command's accesses are announced.
    fn before_announcement(&self, result: Result<()>) -> Result<()> {
        result.inspect_err(|_| self.ledger.0.lock().unannounced.push(self.index))
    }
}

// SAFETY: every call goes to the simulated device unchanged, and its answer comes back unchanged.
unsafe impl Driver for Watched {
    fn info(&self) -> &Info {
        self.inner.info()
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        let note_refusal = |_: &_| self.ledger.0.lock().refused.push((self.index, bytes));
        let allocation = self.inner.allocate(space, bytes).inspect_err(note_refusal)?;
        self.ledger.0.lock().allocations.insert(allocation.address, (self.index, bytes));
        Ok(allocation)
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        self.ledger.0.lock().allocations.remove(&allocation.address);
        // SAFETY: the caller's promise.
        unsafe { self.inner.free(allocation) }
    }

    fn compile(&self, code: &Code, kernel: &ir::Kernel) -> Result<Box<Native>> {
        self.inner.compile(code, kernel)
    }

    fn order(&self, stream: usize, after: Ticket) -> Result<()> {
        self.before_announcement(self.inner.order(stream, after))
    }

    fn time(&self, ticket: Ticket) -> Result<()> {
        self.before_announcement(self.inner.time(ticket))
    }

    fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>> {
        self.inner.take_span(ticket)
    }

    unsafe fn record(
        &self,
        list: &mut dyn FnMut(&mut Sink<'_>) -> Result<()>,
    ) -> Result<Option<Box<Native>>> {
        // SAFETY: the caller's promise.
        unsafe { self.inner.record(list) }
    }

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        let follows =
            matches!(operation, Operation::Launch(launch) if launch.kernel.name == "follow");
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.inner.enqueue(ticket, operation) };
        // A dead device may have refused such a command before its kernel.
        if self.info().indirect_access_uses_all
            && (follows || outcome.is_err() && self.inner.is_dead())
        {
            self.ledger.0.lock().accesses.push((self.index, ticket, None));
        }
        outcome
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        self.inner.signal(ticket)
    }

    fn progress(&self, stream: usize) -> Result<u64> {
        let number = self.inner.progress(stream)?;
        self.ledger.0.lock().accesses.retain(|(device, ticket, _)| {
            (*device, ticket.stream) != (self.index, stream) || ticket.number > number
        });
        Ok(number)
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.inner.wait(ticket)
    }

    fn take_panic(&self, ticket: Ticket, record: usize) -> Option<String> {
        self.inner.take_panic(ticket, record)
    }

    fn auditor(&self) -> Option<&dyn Auditor> {
        Some(self)
    }
}

impl Auditor for Watched {
    fn command(&self, ticket: Ticket, touch: Touch) {
        self.ledger.0.lock().accesses.push((self.index, ticket, Some(touch.at.address)));
        self.inner.command(ticket, touch);
    }

    fn translations(&self) -> &dyn Store {
        self.inner.translations()
    }

    fn fresh(&self, at: Location) {
        self.inner.fresh(at);
    }

    fn elsewhere(&self, touch: Touch) {
        self.inner.elsewhere(touch);
    }
}
