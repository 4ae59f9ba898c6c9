//! All that differs between the memory modes.

mod buffers;
mod host;
mod native_fill;
mod sub_buffer;
mod svm;
mod usm;

use std::sync::Arc;

use opencl3::error_codes::{CL_OUT_OF_RESOURCES, ClError};
use opencl3::event::Event;
use opencl3::kernel::{Kernel, set_kernel_arg, set_kernel_exec_info};
use opencl3::memory::CL_MIGRATE_MEM_OBJECT_HOST;
use opencl3::types::cl_mem;
use smallvec::SmallVec;
use usm_runtime::driver::{Allocation, Location, RawKind, Request, Space};
use usm_runtime::interop::Lent;
use usm_runtime::{Because, Error, ErrorKind, Result};

pub(crate) use self::sub_buffer::SubBuffer;
use crate::abilities::Abilities;
use crate::context::Context;
use crate::failed;
use crate::mode::Mode;
use crate::stream::Slot;

/// The size of the largest type, `long16`. Drivers align to it, and fill with patterns up to it.
pub(crate) const ALIGNMENT: usize = 128;

/// One way of holding memory. Its unsafe methods rest on the promises that the runtime makes to a
/// `Driver`, and take only queues and kernels of its own context.
pub(crate) trait Memory: Send + Sync {
    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation>;

    fn offers(&self, kind: RawKind) -> bool;

    fn allocate_raw(&self, request: Request) -> Result<Allocation> {
        let space = if request.kind == RawKind::Device { Space::Device } else { Space::Host };
        self.allocate(space, request.bytes)
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()>;

    unsafe fn adopt(&self, memory: Lent, bytes: usize) -> Result<Allocation> {
        memory.at_address(bytes)
    }

    fn disown(&self, _: Allocation) {}

    /// The buffer that holds an address, and how far into it that is.
    fn buffer_at(&self, _address: usize) -> Option<(cl_mem, usize)> {
        None
    }

    unsafe fn copy(
        &self,
        slot: Slot<'_>,
        from: Location,
        to: Location,
        bytes: usize,
    ) -> Result<Event>;

    unsafe fn fill(
        &self,
        slot: Slot<'_>,
        to: Location,
        pattern: &[u8],
        bytes: usize,
    ) -> Result<Event>;

    unsafe fn migrate(&self, _: Slot<'_>, _: Location, _bytes: usize, _: Space) -> Result<Event> {
        Err(cannot_migrate())
    }

    /// Sets the parameters that stand for a pointer, which is null for an empty array.
    unsafe fn pass(&self, parameters: &mut Parameters<'_>, address: usize) -> Result<()>;

    /// Replaces the allocations that a kernel may reach through stored pointers. `spare` is an
    /// address that outlives the kernel, for where an empty list would be refused.
    unsafe fn declare(&self, kernel: &Kernel, indirect: &[Location], spare: usize) -> Result<()>;
}

pub(crate) fn open(
    context: &Arc<Context>,
    device: &Abilities,
    mode: Mode,
) -> Result<Box<dyn Memory>, ClError> {
    Ok(match mode {
        Mode::Usm => Box::new(usm::Usm::new(context, device)?),
        Mode::System | Mode::Fine | Mode::Coarse => Box::new(svm::Svm::new(context, device, mode)?),
        Mode::Address | Mode::Buffers => Box::new(buffers::Buffers::new(context, device, mode)?),
    })
}

/// A kernel whose parameters are being set, in order.
pub(crate) struct Parameters<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) next: u32,
}

impl Parameters<'_> {
    fn advance(&mut self) -> u32 {
        self.next += 1;
        self.next - 1
    }

    /// # Safety
    ///
    /// The bytes are a value of the next parameter's type.
    pub(crate) unsafe fn push<T: ?Sized>(&mut self, value: &T) -> Result<()> {
        let start = std::ptr::from_ref(value).cast();
        // SAFETY: the caller's promise.
        unsafe { set_kernel_arg(self.kernel.get(), self.advance(), size_of_val(value), start) }
            .map_err(failed("clSetKernelArg"))
    }

    /// # Safety
    ///
    /// The next parameter points to local memory.
    pub(crate) unsafe fn push_local(&mut self, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { set_kernel_arg(self.kernel.get(), self.advance(), bytes, std::ptr::null()) }
            .map_err(failed("clSetKernelArg"))
    }
}

/// # Safety
///
/// The value is what `name` takes.
unsafe fn tell<T: ?Sized>(kernel: &Kernel, name: u32, value: &T) -> Result<()> {
    let start = std::ptr::from_ref(value).cast();
    // SAFETY: the caller's promise.
    unsafe { set_kernel_exec_info(kernel.get(), name, size_of_val(value), start) }
        .map_err(failed("clSetKernelExecInfo"))
}

/// A list of addresses for [`Memory::declare`], which is never empty.
fn listed(indirect: &[Location], spare: usize) -> SmallVec<[usize; 8]> {
    let spare = indirect.is_empty().then_some(spare);
    indirect.iter().map(|at| at.address).chain(spare).collect()
}

/// As `failed`, for an allocation: there, being out of resources means being out of memory.
fn refused(call: &'static str) -> impl Fn(i32) -> Error {
    move |code| match code {
        CL_OUT_OF_RESOURCES => {
            ErrorKind::OutOfMemory.because(format!("{call} returned {}", ClError(code)))
        }
        _ => failed(call)(code),
    }
}

fn cannot_migrate() -> Error {
    ErrorKind::Unsupported.because("the driver has no call that migrates this memory")
}

fn migration_flags(to: Space) -> u64 {
    if to == Space::Host { CL_MIGRATE_MEM_OBJECT_HOST } else { 0 }
}
