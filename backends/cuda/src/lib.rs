//! The CUDA back end, on the driver API. It uses no managed memory.
//!
//! Kernels reach the driver as PTX. NVRTC serves only the user's own CUDA C++.
//!
//! This crate is internal and has no stable API; depend on `usm`.

mod api;
mod context;
mod cublas;
mod discovery;
mod feeder;
mod graph;
mod interop;
mod module;
mod nvrtc;
mod operation;
mod program;
mod stream;
mod sys;
mod timer;

use std::ops::Range;
use std::ptr;
use std::sync::OnceLock;
use std::time::Duration;

use usm_emit::ptx::Target;
use usm_ir as ir;
use usm_language::chain::Code;
use usm_runtime::driver::library::Library;
use usm_runtime::driver::{
    Allocation, Driver, Location, Native, Operation, RawKind, Request, Sink, Space, Ticket,
};
use usm_runtime::interop::Interop;
use usm_runtime::sync::Mutex;
use usm_runtime::{Info, Result};

use api::{Relaxed, call, check, status};
use context::{Context, Entered, Shared};
pub use discovery::{adopt, discover};
use graph::Graph;
use program::Program;

struct Cuda {
    info: Info,
    device: sys::CUdevice,
    /// Its compute capability, such as 90 for 9.0.
    capability: usize,
    /// The major and the minor version of CUDA that the driver has.
    version: [usize; 2],
    target: Target,
    /// Looked for when the user first builds CUDA C++.
    nvrtc: OnceLock<Result<nvrtc::Compiler>>,
    /// Made on first use, since it takes a third of a second and some of the card's memory.
    context: OnceLock<Shared>,
    /// Held while the context is made. A failure is not kept, as the card may only have been full.
    opening: Mutex<()>,
}

impl Cuda {
    /// `flags` are passed to `cuMemHostAlloc`, and mean nothing for the device's own memory.
    fn allocate_with(&self, space: Space, bytes: usize, flags: u32) -> Result<Allocation> {
        let _context = (self.enter()?, Relaxed::new());
        let (mut on_device, mut on_host) = (0, ptr::null_mut());
        // SAFETY: a context is current, and the results are valid to write. With unified
        // addressing, kernels reach pinned memory at its host address.
        let address = unsafe {
            match space {
                Space::Device => {
                    call!(cuMemAlloc_v2(&mut on_device, bytes)).map(|()| on_device as usize)
                }
                Space::Host => {
                    let flags =
                        sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP | flags;
                    call!(cuMemHostAlloc(&mut on_host, bytes, flags))
                        .map(|()| on_host.expose_provenance())
                }
            }
        }?;
        Ok(Allocation { space, address, bytes, handle: 0 })
    }

    /// Makes the device's context current on this thread, until the result is dropped.
    fn enter(&self) -> Result<Entered<'_>> {
        Entered::new(self.context.get().map_or_else(|| self.open(), Ok)?)
    }

    #[cold]
    fn open(&self) -> Result<&Shared> {
        let _alone = (self.opening.lock(), Relaxed::new());
        match self.context.get() {
            Some(context) => Ok(context),
            None => Context::primary(self.device, self.info.streams())
                .map(|context| self.context.get_or_init(|| context)),
        }
    }

    /// Write-combined memory, unless kernels would need another address for it than the host.
    fn allocate_combined(&self, bytes: usize) -> Result<Option<Allocation>> {
        let (_context, mut on_device) = (self.enter()?, 0);
        let memory = self.allocate_with(Space::Host, bytes, sys::CU_MEMHOSTALLOC_WRITECOMBINED)?;
        let on_host = ptr::with_exposed_provenance_mut(memory.address);
        // SAFETY: a context is current, the memory is mapped, and nothing has used it.
        unsafe {
            status!(cuMemHostGetDevicePointer_v2(&mut on_device, on_host, 0));
            match on_device == memory.address as u64 {
                true => Ok(Some(memory)),
                false => self.free(memory).map(|()| None),
            }
        }
    }
}

// SAFETY: a stream runs in order, and a command counts only once an event after it has completed.
unsafe impl Driver for Cuda {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        self.allocate_with(space, bytes, 0)
    }

    fn allocate_raw(&self, request: Request) -> Result<Allocation> {
        let space = if request.kind == RawKind::Device { Space::Device } else { Space::Host };
        if request.write_combined
            && space == Space::Host
            && let Some(memory) = self.allocate_combined(request.bytes)?
        {
            return Ok(memory);
        }
        self.allocate(space, request.bytes)
    }

    fn needs_indirect_list(&self) -> bool {
        false
    }

    unsafe fn free(&self, Allocation { space, address, .. }: Allocation) -> Result<()> {
        let _context = (self.enter()?, Relaxed::new());
        // SAFETY: the caller's promise.
        unsafe {
            match space {
                Space::Device => call!(cuMemFree_v2(address as u64)),
                Space::Host => call!(cuMemFreeHost(Location { space, address }.pointer())),
            }
        }
    }

    fn compile(&self, _: &Code, kernel: &ir::Kernel) -> Result<Box<Native>> {
        Ok(Box::new(Program::build(&self.enter()?, self.target, kernel)?))
    }

    fn order(&self, stream: usize, after: Ticket) -> Result<()> {
        let context = self.enter()?;
        context.streams[stream].follow(&context.streams[after.stream], after.number)
    }

    fn time(&self, ticket: Ticket) -> Result<()> {
        let context = self.enter()?;
        let stream = &context.streams[ticket.stream];
        stream.timer.start(stream.handle_for(true)?, ticket.number)
    }

    fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>> {
        let (context, _relaxed) = (self.enter()?, Relaxed::new());
        context.streams[ticket.stream].timer.take_span(context.origin, ticket.number)
    }

    unsafe fn record(
        &self,
        list: &mut dyn FnMut(&mut Sink<'_>) -> Result<()>,
    ) -> Result<Option<Box<Native>>> {
        // SAFETY: the caller's promise.
        Ok(Some(Box::new(unsafe { Graph::capture(&self.enter()?, list) }?)))
    }

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        let context = self.enter()?;
        let stream = &context.streams[ticket.stream];
        let is_brief = operation::is_brief(&operation);
        // SAFETY: the caller's promise, and the stream's context is current.
        unsafe {
            match operation {
                Operation::Launch(launch) => {
                    let program = launch.native::<Program>()?;
                    let mut prepared = program.prepare(&launch);
                    if program.has_run() {
                        return stream.launch(context.context, ticket.stream, prepared, is_brief);
                    }
                    prepared.launch(stream.handle_for(is_brief)?).map(|()| program.note_run())
                }
                _ => operation::enqueue(stream.handle_for(is_brief)?, operation),
            }
        }
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        let context = self.enter().inspect_err(|cause| {
            self.context
                .get()
                .inspect(|context| context.streams[ticket.stream].fail(cause.clone()));
        })?;
        context.streams[ticket.stream].signal(ticket.number)
    }

    fn progress(&self, stream: usize) -> Result<u64> {
        let idle =
            self.context.get().and_then(|context| context.streams[stream].progress_if_idle());
        idle.unwrap_or_else(|| self.enter()?.streams[stream].progress())
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.enter()?.streams[ticket.stream].wait(ticket.number)
    }

    fn interop(&self) -> Option<&dyn Interop> {
        Some(self)
    }

    fn library(&self) -> Option<&dyn Library> {
        Some(self)
    }
}
