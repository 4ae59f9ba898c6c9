//! Shared virtual memory: fine-grained for the whole system or for buffers, or coarse-grained.

use std::ptr;
use std::sync::Arc;

use opencl3::device::{CL_DEVICE_SVM_ATOMICS, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER};
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::kernel::{CL_KERNEL_EXEC_INFO_SVM_PTRS, Kernel};
use opencl3::memory::{
    CL_MEM_READ_WRITE, CL_MEM_SVM_ATOMICS, CL_MEM_SVM_FINE_GRAIN_BUFFER, svm_alloc, svm_free,
};
use opencl3::types::{CL_NON_BLOCKING, cl_svm_mem_flags};
use usm_runtime::driver::{Allocation, Location, RawKind, Space};
use usm_runtime::{Because, ErrorKind, Result, Sharing};

use super::host::{self, Staging};
use super::{Memory, Parameters, cannot_migrate, listed, migration_flags, native_fill, tell};
use crate::abilities::Abilities;
use crate::context::Context;
use crate::failed;
use crate::mode::Mode;
use crate::stream::Slot;

pub(super) struct Svm {
    grain: Grain,
    context: Arc<Context>,
    can_migrate: bool,
    /// Whether fills avoid `clEnqueueSVMMemFill`.
    fills_natively: bool,
}

enum Grain {
    /// Any memory will do.
    System,
    /// The flags for each space. A GPU's own memory is coarse-grained, since a fine-grained block
    /// may stay across the bus.
    Fine { device: cl_svm_mem_flags, host: cl_svm_mem_flags },
    /// The host never touches a block, so none has to be mapped.
    Coarse(Staging),
}

impl Svm {
    pub(super) fn new(
        context: &Arc<Context>,
        device: &Abilities,
        mode: Mode,
    ) -> Result<Self, ClError> {
        let atomics = if device.has_svm(CL_DEVICE_SVM_ATOMICS) { CL_MEM_SVM_ATOMICS } else { 0 };
        let fine = CL_MEM_SVM_FINE_GRAIN_BUFFER | atomics;
        let grain = match mode.sharing(device) {
            Sharing::System => Grain::System,
            Sharing::Discrete if device.has_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) => {
                Grain::Fine { device: 0, host: fine }
            }
            Sharing::Allocations | Sharing::Discrete => Grain::Fine { device: fine, host: fine },
            Sharing::Separate => Grain::Coarse(Staging::new(context, !device.is_integrated)?),
        };
        let fills_natively =
            mode == Mode::System && device.is_pocl() && native_fill::is_offered(context)?;
        Ok(Self {
            grain,
            fills_natively,
            context: context.clone(),
            can_migrate: device.callable >= (2, 1),
        })
    }
}

impl Memory for Svm {
    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        let flags = match (&self.grain, space) {
            (Grain::System, _) => return host::allocate(space, bytes),
            (Grain::Coarse(staging), Space::Host) => return staging.allocate(bytes),
            (Grain::Coarse(_), Space::Device) => 0,
            (Grain::Fine { host, .. }, Space::Host) => *host,
            (Grain::Fine { device, .. }, Space::Device) => *device,
        };
        // SAFETY: the context is valid, and the device has the capabilities that the flags ask for.
        // An alignment of zero is that of the largest type.
        let pointer = unsafe { svm_alloc(self.context.get(), CL_MEM_READ_WRITE | flags, bytes, 0) }
            .map_err(|_| {
                ErrorKind::OutOfMemory.because(format!("clSVMAlloc refused {bytes} bytes"))
            })?;
        Ok(Allocation { space, address: pointer.expose_provenance(), bytes, handle: 0 })
    }

    fn offers(&self, kind: RawKind) -> bool {
        kind == RawKind::Device || !matches!(self.grain, Grain::Coarse(_))
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        // SAFETY: it goes back where `allocate` took it from. `clSVMFree` waits for nothing, which
        // is why the caller promises that nothing uses it.
        unsafe {
            match (&self.grain, allocation.space) {
                (Grain::System, _) => host::free(allocation),
                (Grain::Coarse(staging), Space::Host) => staging.free(allocation),
                _ => svm_free(
                    self.context.get(),
                    ptr::with_exposed_provenance_mut(allocation.address),
                )
                .map_err(failed("clSVMFree")),
            }
        }
    }

    unsafe fn copy(
        &self,
        slot: Slot<'_>,
        from: Location,
        to: Location,
        bytes: usize,
    ) -> Result<Event> {
        let (from, to) = (from.pointer(), to.pointer());
        // SAFETY: the caller's promise. Either end may be ordinary host memory.
        unsafe { slot.queue.enqueue_svm_mem_cpy(CL_NON_BLOCKING, to, from, bytes, slot.after) }
            .map_err(failed("clEnqueueSVMMemcpy"))
    }

    unsafe fn fill(
        &self,
        slot: Slot<'_>,
        to: Location,
        pattern: &[u8],
        bytes: usize,
    ) -> Result<Event> {
        if self.fills_natively {
            // SAFETY: the caller's promise, and all memory in this mode is the host's.
            return unsafe { native_fill::enqueue(slot, to, pattern, bytes) };
        }
        // SAFETY: the caller's promise. The driver takes its own copy of the pattern.
        unsafe { slot.queue.enqueue_svm_mem_fill(to.pointer(), pattern, bytes, slot.after) }
            .map_err(failed("clEnqueueSVMMemFill"))
    }

    unsafe fn migrate(
        &self,
        slot: Slot<'_>,
        at: Location,
        bytes: usize,
        to: Space,
    ) -> Result<Event> {
        // The call takes only what `clSVMAlloc` returned.
        if !self.can_migrate || matches!(self.grain, Grain::System) {
            return Err(cannot_migrate());
        }
        let (start, flags) = ([at.pointer::<std::ffi::c_void>().cast_const()], migration_flags(to));
        // SAFETY: the caller's promise, and there is one size for the one pointer.
        unsafe { slot.queue.enqueue_svm_migrate_mem(&start, &bytes, flags, slot.after) }
            .map_err(failed("clEnqueueSVMMigrateMem"))
    }

    unsafe fn pass(&self, parameters: &mut Parameters<'_>, address: usize) -> Result<()> {
        let (index, pointer) = (parameters.advance(), ptr::with_exposed_provenance(address));
        // SAFETY: the caller's promise.
        unsafe { parameters.kernel.set_arg_svm_pointer(index, pointer) }
            .map_err(failed("clSetKernelArgSVMPointer"))
    }

    unsafe fn declare(&self, kernel: &Kernel, indirect: &[Location], spare: usize) -> Result<()> {
        match self.grain {
            // Kernels may reach the system's memory unless they are told otherwise.
            Grain::System => Ok(()),
            // SAFETY: each address is as wide as a pointer, and lies in a block of this context.
            _ => unsafe {
                tell(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, &listed(indirect, spare)[..])
            },
        }
    }
}
