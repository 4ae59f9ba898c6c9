//! The CUDA back end, on the driver API and NVRTC. It uses no managed memory.
//!
//! This crate is internal and has no stable API; depend on `usm`.

mod context;
mod discovery;
mod feeder;
mod graph;
mod interop;
mod lane;
mod module;
mod nvrtc;
mod operation;
mod program;
mod timer;

use std::ops::Range;
use std::ptr;
use std::sync::OnceLock;
use std::time::Duration;

use cudarc::driver::sys::{self, CUresult};
use usm_kernel::ir;
use usm_kernel::launch::Entry;
use usm_runtime::driver::{
    Allocation, Driver, Location, Native, Operation, RawKind, Request, Sink, Space, Ticket,
};
use usm_runtime::interop::Interop;
use usm_runtime::{Because, ErrorKind, Info, Result};

use context::{Context, Entered, Shared};
pub use discovery::{adopt, discover};
use graph::Graph;
pub use nvrtc::Compiler;
use program::Program;

/// Calls the driver, and turns its status into a `Result` that names the call.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::check(cudarc::driver::sys::$function($($argument),*), stringify!($function))
    };
}

pub(crate) use call;

fn check(status: CUresult, call: &str) -> Result<()> {
    let kind = match status {
        CUresult::CUDA_SUCCESS => return Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        _ => ErrorKind::Driver,
    };
    Err(kind.because(format!("{call} returned {status:?}")))
}

struct Cuda {
    info: Info,
    device: sys::CUdevice,
    compiler: Compiler,
    /// Made on first use, since it takes a third of a second and some of the card's memory.
    context: OnceLock<Result<Shared>>,
}

impl Cuda {
    /// The flags are those of pinned memory.
    fn allocate_with(&self, space: Space, bytes: usize, flags: u32) -> Result<Allocation> {
        let _context = self.enter()?;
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
        let context = self.context.get_or_init(|| Context::primary(self.device, self.info.lanes()));
        Entered::new(context.as_ref().map_err(Clone::clone)?)
    }
}

// SAFETY: each lane is a stream, and a command counts only once an event after it has completed.
// `discover` has seen to it that every function that is called exists.
unsafe impl Driver for Cuda {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        self.allocate_with(space, bytes, 0)
    }

    fn allocate_raw(&self, request: Request) -> Result<Allocation> {
        let space = if request.kind == RawKind::Device { Space::Device } else { Space::Host };
        self.allocate_with(
            space,
            request.bytes,
            if request.write_combined { sys::CU_MEMHOSTALLOC_WRITECOMBINED } else { 0 },
        )
    }

    fn needs_indirect_list(&self) -> bool {
        false
    }

    unsafe fn free(&self, Allocation { space, address, .. }: Allocation) -> Result<()> {
        let _context = self.enter()?;
        // SAFETY: the caller's promise.
        unsafe {
            match space {
                Space::Device => call!(cuMemFree_v2(address as u64)),
                Space::Host => call!(cuMemFreeHost(Location { space, address }.pointer())),
            }
        }
    }

    fn compile(&self, _: &'static Entry, kernel: &ir::Kernel) -> Result<Box<Native>> {
        Ok(Box::new(Program::build(&self.enter()?, &self.compiler, kernel)?))
    }

    fn order(&self, lane: usize, after: Ticket) -> Result<()> {
        let context = self.enter()?;
        context.lanes[lane].follow(&context.lanes[after.lane], after.number)
    }

    fn time(&self, ticket: Ticket) -> Result<()> {
        let context = self.enter()?;
        let lane = &context.lanes[ticket.lane];
        lane.timer.start(lane.stream(true)?, ticket.number)
    }

    fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>> {
        let context = self.enter()?;
        context.lanes[ticket.lane].timer.take_span(context.origin, ticket.number)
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
        let lane = &context.lanes[ticket.lane];
        let is_brief = operation::is_brief(&operation);
        // SAFETY: the caller's promise, and the lane's context is current.
        unsafe {
            match operation {
                Operation::Launch(launch)
                    if let program = launch.native::<Program>()?
                        && program.has_run() =>
                {
                    lane.launch(context.context, ticket.lane, program.prepare(&launch), is_brief)
                }
                _ => operation::enqueue(lane.stream(is_brief)?, operation),
            }
        }
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        self.enter()?.lanes[ticket.lane].signal(ticket.number)
    }

    fn progress(&self, lane: usize) -> Result<u64> {
        self.enter()?.lanes[lane].progress()
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.enter()?.lanes[ticket.lane].wait(ticket.number)
    }

    fn interop(&self) -> Option<&dyn Interop> {
        Some(self)
    }
}
