//! The CUDA back end, on the driver API and NVRTC. It uses no managed memory.
//!
//! This crate is internal and has no stable API; depend on `usm`.

mod context;
mod discovery;
mod lane;
mod nvrtc;
mod program;

use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};
use usm_kernel::ir;
use usm_kernel::launch::Entry;
use usm_runtime::driver::{Allocation, Driver, Location, Native, Operation, Space, Ticket};
use usm_runtime::{Because, ErrorKind, Info, Result};

use context::{Context, Entered};
pub use discovery::discover;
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
    context: OnceLock<Result<Context>>,
}

impl Cuda {
    /// Makes the device's context current on this thread, until the result is dropped.
    fn enter(&self) -> Result<Entered<'_>> {
        let context = self.context.get_or_init(|| Context::new(self.device, self.info.lanes()));
        context.as_ref().map_err(Clone::clone)?.enter()
    }
}

// SAFETY: each lane is a stream, and a command counts only once the event after it has completed.
// `discover` has seen to it that every function that is called exists.
unsafe impl Driver for Cuda {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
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
                    let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
                    call!(cuMemHostAlloc(&mut on_host, bytes, flags))
                        .map(|()| on_host.expose_provenance())
                }
            }
        }?;
        Ok(Allocation { space, address, bytes, handle: 0 })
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

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        let context = self.enter()?;
        let stream = context.lanes[ticket.lane].stream;
        // SAFETY: the caller's promise, which includes that one end of a copy is on the device, and
        // that a fill is there and aligned to its pattern of at most four bytes.
        unsafe {
            match operation {
                Operation::Copy { from, to, bytes } => match (from.space, to.space) {
                    (Space::Host, _) => call!(cuMemcpyHtoDAsync_v2(
                        to.address as u64,
                        from.pointer(),
                        bytes,
                        stream
                    )),
                    (_, Space::Host) => call!(cuMemcpyDtoHAsync_v2(
                        to.pointer(),
                        from.address as u64,
                        bytes,
                        stream
                    )),
                    _ => call!(cuMemcpyDtoDAsync_v2(
                        to.address as u64,
                        from.address as u64,
                        bytes,
                        stream
                    )),
                },
                Operation::Fill { to, pattern, bytes } => match (to.address as u64, pattern) {
                    (to, &[byte]) => call!(cuMemsetD8Async(to, byte, bytes, stream)),
                    (to, &[a, b]) => {
                        call!(cuMemsetD16Async(to, u16::from_ne_bytes([a, b]), bytes / 2, stream))
                    }
                    (to, &[a, b, c, d]) => call!(cuMemsetD32Async(
                        to,
                        u32::from_ne_bytes([a, b, c, d]),
                        bytes / 4,
                        stream
                    )),
                    _ => Err(ErrorKind::Unsupported
                        .because("CUDA fills with patterns of at most four bytes")),
                },
                Operation::Launch(launch) => launch.native::<Program>()?.launch(stream, &launch),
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
}
