//! The Level Zero back end.
//!
//! This crate is internal and has no stable API; depend on `usm`.

mod answers;
mod api;
mod context;
mod discovery;
mod events;
mod interop;
mod kernel;
mod layers;
mod memory;
mod module;
mod operation;
mod properties;
mod stream;
mod timer;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use level_zero_sys::{ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT, ZE_MEMORY_ACCESS_CAP_FLAG_RW};
use usm_ir as ir;
use usm_language::chain::Code;
use usm_runtime::driver::{
    Allocation, Driver, Hint, Location, Native, Operation, RawKind, Request, Space, Ticket,
};
use usm_runtime::interop::Interop;
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, ErrorKind, Info, Result, Sharing};

use context::Context;
pub use discovery::discover;
use events::Events;
use kernel::Kernel;
use properties::Properties;
use stream::Stream;
use timer::Timer;

struct LevelZero {
    info: Info,
    properties: Arc<Properties>,
    /// Opened on first use, since that takes time and some of the device's memory.
    opened: Mutex<Option<Result<Arc<Opened>>>>,
}

struct Opened {
    streams: Vec<Stream>,
    timer: Timer,
    context: Arc<Context>,
}

impl LevelZero {
    fn new(properties: Properties, info: Info) -> Self {
        Self { info, properties: Arc::new(properties), opened: Mutex::default() }
    }

    /// A failure is not kept, as its cause may pass.
    fn open(&self) -> Result<Arc<Opened>> {
        let mut opened = self.opened.lock();
        if let Some(opened) = &*opened {
            return opened.clone();
        }
        let context = Context::new(&self.properties)?;
        let events = Events::new(&context);
        let streams = self.properties.groups.iter().map(|&group| Stream::new(&events, group));
        let streams = streams.collect::<Result<_>>()?;
        opened
            .insert(Ok(Arc::new(Opened { streams, timer: Timer::new(&context), context })))
            .clone()
    }

    fn allocate_in(&self, space: Space, request: Request) -> Result<Allocation> {
        let address = self.open()?.context.allocate(request)?;
        Ok(Allocation { space, address, bytes: request.bytes, handle: 0 })
    }
}

// SAFETY: a stream's operations run in order, by the list's flag or by their events. A command counts
// only once the host has seen the event of each, whose scope makes what it wrote visible.
unsafe impl Driver for LevelZero {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        let is_own = space == Space::Device && self.info.sharing <= Sharing::Discrete;
        let kind = if is_own { RawKind::Device } else { RawKind::Host };
        self.allocate_in(space, memory::plain(kind, bytes))
    }

    fn offers(&self, kind: RawKind) -> bool {
        self.properties.access.allows(kind, ZE_MEMORY_ACCESS_CAP_FLAG_RW)
    }

    fn allocate_raw(&self, request: Request) -> Result<Allocation> {
        // The host may copy and fill only what it can touch while the device is at work.
        let is_hosts = request.kind != RawKind::Device
            && self.info.sharing > Sharing::Separate
            && self.properties.access.allows(request.kind, ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT);
        self.allocate_in(if is_hosts { Space::Host } else { Space::Device }, request)
    }

    fn needs_indirect_list(&self) -> bool {
        false
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        // SAFETY: the caller's promise, which `indirect_access_uses_all` extends to indirect uses.
        unsafe { self.open()?.context.free(allocation.address) }
    }

    fn compile(&self, _: &Code, kernel: &ir::Kernel) -> Result<Box<Native>> {
        Ok(Box::new(Kernel::compile(&self.open()?.context, &self.info, kernel)?))
    }

    fn group_limit(&self, kernel: &Native) -> usize {
        kernel.downcast_ref().map_or(usize::MAX, |kernel: &Kernel| kernel.group_limit)
    }

    fn order(&self, stream: usize, after: Ticket) -> Result<()> {
        let streams = &self.open()?.streams;
        streams[stream].follow(&streams[after.stream], after.number);
        Ok(())
    }

    fn time(&self, ticket: Ticket) -> Result<()> {
        let Opened { streams, timer, .. } = &*self.open()?;
        timer.start(&streams[ticket.stream], ticket)
    }

    fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>> {
        self.open()?.timer.take_span(ticket)
    }

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            operation::enqueue(&self.open()?.streams[ticket.stream], ticket.number, operation)
        }
    }

    unsafe fn hint(&self, ticket: Ticket, at: Location, bytes: usize, hint: Hint) -> Result<()> {
        // SAFETY: the caller's promise, and `enclose` locks the list.
        self.open()?.streams[ticket.stream].enclose(ticket.number, |list| unsafe {
            operation::hint(list, &self.properties, at, bytes, hint)
        })
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        let Opened { streams, timer, .. } = &*self.open()?;
        let stream = &streams[ticket.stream];
        stream.end_enclosure(ticket.number)?;
        timer.stop(stream, ticket)?;
        stream.signal(ticket.number)
    }

    fn progress(&self, stream: usize) -> Result<u64> {
        self.open()?.streams[stream].progress()
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.open()?.streams[ticket.stream].wait(ticket.number)
    }

    fn interop(&self) -> Option<&dyn Interop> {
        Some(self)
    }

    /// The loader's leak checker can then tell what a program has really lost.
    fn is_closed_at_exit(&self) -> bool {
        layers::counts_leaks()
    }

    fn close(&self) {
        *self.opened.lock() = Some(Err(ErrorKind::Cancelled.because("the process is exiting")));
    }
}
