//! `cl_intel_unified_shared_memory`.

mod functions;

use std::ptr;
use std::sync::Arc;

use cl3::ext::{
    CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
    CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
    CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, CL_MEM_ALLOC_FLAGS_INTEL,
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL,
    CL_MEM_ALLOC_WRITE_COMBINED_INTEL,
};
use opencl3::device::Device;
use opencl3::error_codes::{CL_INVALID_PROPERTY, CL_OUT_OF_RESOURCES, ClError};
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::types::{CL_NON_BLOCKING, cl_bool};
use usm_runtime::driver::{Allocation, Location, RawKind, Request, Space};
use usm_runtime::{Result, Sharing};

use self::functions::{Functions, checked, enqueued};
use super::host::Staging;
use super::{Memory, Parameters, cannot_migrate, migration_flags, refused, tell};
use crate::abilities::{ACCESS, Abilities, CONCURRENT};
use crate::context::Context;
use crate::mode::Mode;
use crate::stream::Slot;

pub(super) struct Usm {
    /// Serves the host's space where host and device may not touch one allocation at once.
    staging: Option<Staging>,
    functions: Functions,
    context: Arc<Context>,
    device: Abilities,
    sharing: Sharing,
}

impl Usm {
    pub(super) fn new(context: &Arc<Context>, device: &Abilities) -> Result<Self, ClError> {
        let sharing = Mode::Usm.sharing(device);
        let staging =
            (sharing == Sharing::Separate).then(|| Staging::new(context, !device.is_integrated));
        Ok(Self {
            staging: staging.transpose()?,
            functions: Functions::of(Device::new(context.device).platform()?)?,
            context: context.clone(),
            device: device.clone(),
            sharing,
        })
    }

    fn allocate_kind(
        &self,
        kind: RawKind,
        flags: u64,
        space: Space,
        bytes: usize,
    ) -> Result<Allocation> {
        let (context, device) = (self.context.get(), self.context.device);
        let (list, mut code) = ([CL_MEM_ALLOC_FLAGS_INTEL, flags, 0], 0);
        let list = if flags == 0 { ptr::null() } else { list.as_ptr() };
        let Functions { host_alloc, device_alloc, shared_alloc, .. } = self.functions;
        // SAFETY: the device is the context's and has this kind, and the list ends in zero. An
        // alignment of zero is that of the largest type.
        let (call, pointer) = unsafe {
            match kind {
                RawKind::Host => {
                    ("clHostMemAllocINTEL", host_alloc(context, list, bytes, 0, &mut code))
                }
                RawKind::Device => (
                    "clDeviceMemAllocINTEL",
                    device_alloc(context, device, list, bytes, 0, &mut code),
                ),
                RawKind::Shared => (
                    "clSharedMemAllocINTEL",
                    shared_alloc(context, device, list, bytes, 0, &mut code),
                ),
            }
        };
        match (pointer.expose_provenance(), code) {
            // The flags are only hints.
            (0, CL_INVALID_PROPERTY) if flags != 0 => self.allocate_kind(kind, 0, space, bytes),
            (0, 0) => Err(refused(call)(CL_OUT_OF_RESOURCES)),
            (0, _) => Err(refused(call)(code)),
            (address, _) => Ok(Allocation { space, address, bytes, handle: 0 }),
        }
    }
}

impl Memory for Usm {
    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        let kind = match (space, &self.staging) {
            (Space::Host, Some(staging)) => return staging.allocate(bytes),
            (Space::Device, _) if self.sharing <= Sharing::Discrete => RawKind::Device,
            _ => RawKind::Host,
        };
        self.allocate_kind(kind, 0, space, bytes)
    }

    fn offers(&self, kind: RawKind) -> bool {
        self.device.has_usm(kind, ACCESS)
    }

    fn allocate_raw(
        &self,
        Request { kind, bytes, write_combined, placement }: Request,
    ) -> Result<Allocation> {
        let combined = if write_combined { CL_MEM_ALLOC_WRITE_COMBINED_INTEL } else { 0 };
        let placed = match placement.filter(|_| kind == RawKind::Shared) {
            Some(Space::Device) => CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL,
            Some(Space::Host) => CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL,
            None => 0,
        };
        // The host may copy and fill only what it can touch while the device is at work.
        let is_hosts = kind != RawKind::Device
            && self.staging.is_none()
            && self.device.has_usm(kind, CONCURRENT);
        self.allocate_kind(
            kind,
            combined | placed,
            if is_hosts { Space::Host } else { Space::Device },
            bytes,
        )
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        let pointer = ptr::with_exposed_provenance_mut(allocation.address);
        // SAFETY: it goes back where it came from. The free waits for nothing, which is why the
        // caller promises that nothing uses it, even by an indirect-access flag.
        unsafe {
            match (allocation.space, &self.staging) {
                (Space::Host, Some(staging)) => staging.free(allocation),
                _ => checked("clMemFreeINTEL", (self.functions.free)(self.context.get(), pointer)),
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
        let (queue, (count, after)) = (slot.queue.get(), slot.list());
        // SAFETY: the caller's promise. Either end may be ordinary host memory.
        enqueued("clEnqueueMemcpyINTEL", |event| unsafe {
            (self.functions.copy)(
                queue,
                CL_NON_BLOCKING,
                to.pointer(),
                from.pointer(),
                bytes,
                count,
                after,
                event,
            )
        })
    }

    unsafe fn fill(
        &self,
        slot: Slot<'_>,
        to: Location,
        pattern: &[u8],
        bytes: usize,
    ) -> Result<Event> {
        let (queue, (count, after)) = (slot.queue.get(), slot.list());
        let (pattern, width) = (pattern.as_ptr().cast(), pattern.len());
        // SAFETY: the caller's promise. The driver takes its own copy of the pattern.
        enqueued("clEnqueueMemFillINTEL", |event| unsafe {
            (self.functions.fill)(queue, to.pointer(), pattern, width, bytes, count, after, event)
        })
    }

    unsafe fn migrate(
        &self,
        slot: Slot<'_>,
        at: Location,
        bytes: usize,
        to: Space,
    ) -> Result<Event> {
        let (queue, (count, after)) = (slot.queue.get(), slot.list());
        let migrate = self.functions.migrate.ok_or_else(cannot_migrate)?;
        // SAFETY: the caller's promise.
        enqueued("clEnqueueMigrateMemINTEL", |event| unsafe {
            migrate(queue, at.pointer(), bytes, migration_flags(to), count, after, event)
        })
    }

    unsafe fn pass(&self, parameters: &mut Parameters<'_>, address: usize) -> Result<()> {
        let (index, pointer) = (parameters.advance(), ptr::with_exposed_provenance(address));
        // SAFETY: the caller's promise.
        let code =
            unsafe { (self.functions.set_argument)(parameters.kernel.get(), index, pointer) };
        checked("clSetKernelArgMemPointerINTEL", code)
    }

    /// Sets the flags that let a kernel reach every allocation. Intel's driver refuses a list of
    /// allocations without them, and with them no list is needed.
    unsafe fn declare(&self, kernel: &Kernel, indirect: &[Location], _: usize) -> Result<()> {
        let flags = [
            (RawKind::Device, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL),
            (RawKind::Host, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL),
            (RawKind::Shared, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL),
        ];
        for (_, flag) in flags.into_iter().filter(|(kind, _)| self.offers(*kind)) {
            // SAFETY: each flag is a `cl_bool`.
            unsafe { tell(kernel, flag, &cl_bool::from(!indirect.is_empty())) }?;
        }
        Ok(())
    }
}
