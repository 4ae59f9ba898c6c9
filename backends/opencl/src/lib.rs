//! The OpenCL back end, in whichever of six memory modes suits the device.
//!
//! This crate is internal and has no stable API; depend on `usm`.

mod abilities;
mod context;
mod discovery;
mod info;
mod interop;
mod language;
mod last_uses;
mod memory;
mod mode;
mod owned;
mod program;
mod stream;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, ClError};
use usm_emit as emit;
use usm_ir as ir;
use usm_language::chain::Code;
use usm_runtime::driver::{
    Allocation, Driver, Hint, Location, Native, Operation, RawKind, Request, Space, Ticket,
};
use usm_runtime::interop::Interop;
use usm_runtime::sync::Mutex;
use usm_runtime::{Advice, Because, Error, ErrorKind, Info, Result};

use context::Context;
pub use discovery::{adopt, discover};
use language::Language;
use last_uses::{Addresses, LastUses};
use memory::Memory;
use program::Program;
use stream::{Serial, Slot, Stream};

struct OpenCl {
    info: Info,
    /// Dropped before the context that they belong to.
    streams: Vec<Stream>,
    memory: Box<dyn Memory>,
    context: Arc<Context>,
    /// It grows after each allocation, and before each free. While it stays the same, a kernel's
    /// pointer argument need not be set again.
    generation: AtomicU64,
    /// Present in the modes where two streams may not use even disjoint parts of one allocation.
    last_uses: Option<LastUses>,
    /// Held during every call, if the driver cannot take calls from several threads at once.
    alone: Option<Mutex<()>>,
    language: Language,
    /// Whether the driver takes any version of SPIR-V.
    takes_spirv: bool,
    emitter: emit::Options,
    /// The option that selects an OpenCL C with fences and sub-groups.
    newest_language: &'static str,
}

/// Names the call that returned an error.
fn failed<E: Into<ClError>>(call: &'static str) -> impl Fn(E) -> Error {
    move |error| {
        let error = error.into();
        let short = matches!(error.0, CL_OUT_OF_HOST_MEMORY | CL_MEM_OBJECT_ALLOCATION_FAILURE);
        let kind = if short { ErrorKind::OutOfMemory } else { ErrorKind::Driver };
        kind.because(format!("{call} returned {error} ({})", error.0))
    }
}

impl OpenCl {
    /// Makes some calls of the driver, under the lock if it needs one.
    fn calling<T>(&self, calls: impl FnOnce() -> T) -> T {
        let _alone = self.alone.as_ref().map(Mutex::lock);
        calls()
    }

    /// Has `enqueue` add operations to a stream, after those of other streams on the memory that is `used`.
    fn after_last_uses(
        &self,
        stream: usize,
        used: impl FnOnce() -> Addresses,
        enqueue: impl FnOnce(&Stream) -> Result<Serial>,
    ) -> Result<()> {
        let enqueue = || enqueue(&self.streams[stream]);
        self.calling(|| match &self.last_uses {
            Some(last_uses) => last_uses.follow(&self.streams, stream, used(), enqueue),
            None => enqueue().map(drop),
        })
    }

    fn admit(&self, allocation: &Allocation) {
        self.last_uses.iter().for_each(|last_uses| last_uses.admit(allocation));
        self.generation.fetch_add(1, Ordering::AcqRel);
    }

    fn forget(&self, allocation: &Allocation) {
        self.generation.fetch_add(1, Ordering::AcqRel);
        self.last_uses.iter().for_each(|last_uses| last_uses.forget(allocation));
    }
}

// SAFETY: each stream is an in-order queue, and a command counts only once all its events report
// `CL_COMPLETE` and the last has been waited for, which makes what it wrote visible to the host.
unsafe impl Driver for OpenCl {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        self.calling(|| self.memory.allocate(space, bytes)).inspect(|new| self.admit(new))
    }

    fn offers(&self, kind: RawKind) -> bool {
        self.memory.offers(kind)
    }

    fn allocate_raw(&self, request: Request) -> Result<Allocation> {
        self.calling(|| self.memory.allocate_raw(request)).inspect(|new| self.admit(new))
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        self.calling(|| {
            self.forget(&allocation);
            // SAFETY: the caller's promise.
            unsafe { self.memory.free(allocation) }
        })
    }

    fn compile(&self, _: &Code, kernel: &ir::Kernel) -> Result<Box<Native>> {
        Ok(Box::new(self.calling(|| Program::build(self, kernel))?))
    }

    fn group_limit(&self, kernel: &Native) -> usize {
        kernel.downcast_ref().map_or(usize::MAX, |program: &Program| program.group_limit)
    }

    fn order(&self, stream: usize, after: Ticket) -> Result<()> {
        self.calling(|| self.streams[stream].follow(&self.streams[after.stream], after.number))
    }

    fn time(&self, ticket: Ticket) -> Result<()> {
        self.calling(|| self.streams[ticket.stream].time(&self.context))
    }

    fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>> {
        self.calling(|| self.streams[ticket.stream].take_span(ticket.number))
    }

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        let memory = &*self.memory;
        // SAFETY: the caller's promise.
        let perform = |slot: Slot<'_>| unsafe {
            match operation {
                Operation::Copy { from, to, bytes } => memory.copy(slot, from, to, bytes),
                Operation::Fill { to, pattern, bytes } => memory.fill(slot, to, pattern, bytes),
                Operation::Launch(launch) => {
                    launch.native::<Program>()?.enqueue(self, &launch, slot)
                }
                Operation::Multiply(_) | Operation::Replay(_) => Err(Operation::foreign()),
            }
        };
        self.after_last_uses(
            ticket.stream,
            || last_uses::addresses(&operation),
            |stream| stream.enqueue(perform),
        )
    }

    unsafe fn hint(&self, ticket: Ticket, at: Location, bytes: usize, hint: Hint) -> Result<()> {
        // Neither OpenCL nor Intel's extension defines any advice, so a preference is a move.
        let to = match hint {
            Hint::Migrate(to) => to,
            Hint::Advise(Advice::PreferHost) => Space::Host,
            Hint::Advise(Advice::PreferDevice) => Space::Device,
            Hint::Advise(_) => return Ok(()),
        };
        // SAFETY: the caller's promise.
        let migrate = |slot: Slot<'_>| unsafe { self.memory.migrate(slot, at, bytes, to) };
        // Drivers differ in which moves they accept, and no result depends on one.
        let _ = self.calling(|| self.streams[ticket.stream].enqueue(migrate));
        Ok(())
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        self.calling(|| self.streams[ticket.stream].signal(ticket.number))
    }

    fn progress(&self, stream: usize) -> Result<u64> {
        self.calling(|| self.streams[stream].progress())
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.calling(|| self.streams[ticket.stream].wait(ticket.number))
    }

    fn interop(&self) -> Option<&dyn Interop> {
        Some(self)
    }
}
