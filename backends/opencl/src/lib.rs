//! The OpenCL back end, on fine-grained shared virtual memory.
//!
//! This crate is internal and has no stable API; depend on `usm`.

mod discovery;
mod lane;
mod program;

use std::ops::Range;
use std::time::Duration;

use opencl3::context::Context;
use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, ClError};
use opencl3::memory::{CL_MEM_READ_WRITE, svm_alloc, svm_free};
use opencl3::types::{CL_NON_BLOCKING, cl_svm_mem_flags};
use usm_kernel::ir;
use usm_kernel::launch::Entry;
use usm_runtime::driver::{Allocation, Driver, Native, Operation, Space, Ticket};
use usm_runtime::{Because, Error, ErrorKind, Info, Result};

pub use discovery::discover;
use lane::Lane;
use program::Program;

struct OpenCl {
    info: Info,
    /// Dropped before the context that they belong to.
    lanes: Vec<Lane>,
    context: Context,
    svm_flags: cl_svm_mem_flags,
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

// SAFETY: each lane is an in-order queue, and a command counts only once all its events report
// `CL_COMPLETE`, which is also when fine-grained memory is consistent with the host.
unsafe impl Driver for OpenCl {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        // SAFETY: the context is valid, and the device has the capabilities that the flags ask for.
        // An alignment of zero is that of the largest type, 128 bytes.
        let pointer =
            unsafe { svm_alloc(self.context.get(), CL_MEM_READ_WRITE | self.svm_flags, bytes, 0) }
                .map_err(|_| {
                    ErrorKind::OutOfMemory.because(format!("clSVMAlloc refused {bytes} bytes"))
                })?;
        Ok(Allocation { space, address: pointer.expose_provenance(), bytes, handle: 0 })
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        // SAFETY: the pointer is from this context. `clSVMFree` waits for nothing, which is why the
        // caller promises that nothing uses it.
        unsafe {
            svm_free(self.context.get(), std::ptr::with_exposed_provenance_mut(allocation.address))
        }
        .map_err(failed("clSVMFree"))
    }

    fn compile(&self, _: &'static Entry, kernel: &ir::Kernel) -> Result<Box<Native>> {
        Ok(Box::new(Program::build(self, kernel)?))
    }

    fn order(&self, lane: usize, after: Ticket) -> Result<()> {
        self.lanes[lane].follow(&self.lanes[after.lane], after.number)
    }

    fn time(&self, ticket: Ticket) -> Result<()> {
        self.lanes[ticket.lane].time(&self.context)
    }

    fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>> {
        self.lanes[ticket.lane].take_span(ticket.number)
    }

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        // SAFETY: the caller's promise. A copy may name ordinary host memory, and the driver takes
        // its own copy of a fill's pattern.
        self.lanes[ticket.lane].enqueue(|queue, after| unsafe {
            match operation {
                Operation::Copy { from, to, bytes } => queue
                    .enqueue_svm_mem_cpy(
                        CL_NON_BLOCKING,
                        to.pointer(),
                        from.pointer(),
                        bytes,
                        after,
                    )
                    .map_err(failed("clEnqueueSVMMemcpy")),
                Operation::Fill { to, pattern, bytes } => queue
                    .enqueue_svm_mem_fill(to.pointer(), pattern, bytes, after)
                    .map_err(failed("clEnqueueSVMMemFill")),
                Operation::Launch(launch) => {
                    launch.native::<Program>()?.enqueue(queue, &launch, after)
                }
                Operation::Replay(_) => Err(Operation::foreign()),
            }
        })
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        self.lanes[ticket.lane].signal(ticket.number)
    }

    fn progress(&self, lane: usize) -> Result<u64> {
        self.lanes[lane].progress()
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.lanes[ticket.lane].wait(ticket.number)
    }
}
