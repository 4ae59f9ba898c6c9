//! The three kinds of allocation.

use std::ptr;
use std::sync::atomic::Ordering;

use level_zero_sys::*;
use usm_runtime::driver::{RawKind, Request, Space};
use usm_runtime::{Result, Sharing};

use crate::api::{Handle, call, structure};
use crate::context::Context;

pub(crate) const ALIGNMENT: usize = 128;

/// What a device can do with each kind.
#[derive(Clone, Copy)]
pub(crate) struct Access([(RawKind, ze_memory_access_cap_flags_t); 3]);

impl Access {
    pub(crate) fn new(answer: &ze_device_memory_access_properties_t) -> Self {
        Self([
            (RawKind::Device, answer.deviceAllocCapabilities),
            (RawKind::Host, answer.hostAllocCapabilities),
            (RawKind::Shared, answer.sharedSingleDeviceAllocCapabilities),
        ])
    }

    pub(crate) fn allows(&self, kind: RawKind, all: ze_memory_access_cap_flags_t) -> bool {
        self.0.iter().any(|&(own, flags)| own == kind && flags & all == all)
    }

    /// Kernels work on host memory only if they may use atomics there, beside the host's accesses.
    pub(crate) fn sharing(&self, is_integrated: bool) -> Sharing {
        let in_place = ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT;
        match (self.allows(RawKind::Host, in_place), is_integrated) {
            (false, _) => Sharing::Separate,
            (true, false) => Sharing::Discrete,
            (true, true) => Sharing::Allocations,
        }
    }

    pub(crate) fn describe(&self) -> String {
        let names = [
            (ZE_MEMORY_ACCESS_CAP_FLAG_RW, "access"),
            (ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC, "atomics"),
            (ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT, "concurrent access"),
            (ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC, "concurrent atomics"),
        ];
        let one = |(kind, flags): (RawKind, u32)| {
            let own: Vec<_> = names.iter().filter(|n| flags & n.0 != 0).map(|n| n.1).collect();
            let own = if own.is_empty() { "none".into() } else { own.join(", ") };
            format!("{kind:?} ({own})").to_lowercase()
        };
        self.0.map(one).join("; ")
    }

    /// The indirect-access flags of every kind that the device has.
    pub(crate) fn indirect(&self) -> ze_kernel_indirect_access_flags_t {
        let flags = [
            (RawKind::Device, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE),
            (RawKind::Host, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST),
            (RawKind::Shared, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED),
        ];
        let offered =
            flags.iter().filter(|(kind, _)| self.allows(*kind, ZE_MEMORY_ACCESS_CAP_FLAG_RW));
        offered.fold(0, |all, (_, flag)| all | flag)
    }
}

/// An allocation with no hints.
pub(crate) fn plain(kind: RawKind, bytes: usize) -> Request {
    Request { kind, bytes, write_combined: false, placement: None }
}

impl Context {
    /// The address of new memory, of a kind that the device has.
    pub(crate) fn allocate(&self, request: Request) -> Result<usize> {
        let Request { kind, bytes, write_combined, placement } = request;
        let relaxed = structure!(
            ze_relaxed_allocation_limits_exp_desc_t,
            ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
            flags: ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
        );
        // The runtime asks for so much only if the driver has that extension.
        let is_large = bytes > self.properties.ordinary_limit;
        let limits = if is_large { ptr::from_ref(&relaxed).cast() } else { ptr::null() };
        let flag = |wanted: bool, flag| if wanted { flag } else { 0 };
        let starts_in = |space| kind == RawKind::Shared && placement == Some(space);
        let on_device = structure!(
            ze_device_mem_alloc_desc_t,
            ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
            pNext: limits,
            flags: flag(starts_in(Space::Device), ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_INITIAL_PLACEMENT),
        );
        let on_host = structure!(
            ze_host_mem_alloc_desc_t,
            ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
            pNext: limits,
            flags: flag(starts_in(Space::Host), ZE_HOST_MEM_ALLOC_FLAG_BIAS_INITIAL_PLACEMENT)
                | flag(write_combined, ZE_HOST_MEM_ALLOC_FLAG_BIAS_WRITE_COMBINED),
        );
        let (context, device) = (self.handle(), self.device());
        // SAFETY: the device is the context's, and the descriptors outlive the call.
        let start = Handle::from(|start| unsafe {
            match kind {
                RawKind::Device => {
                    call!(zeMemAllocDevice(context, &on_device, bytes, ALIGNMENT, device, start))
                }
                RawKind::Host => call!(zeMemAllocHost(context, &on_host, bytes, ALIGNMENT, start)),
                RawKind::Shared => call!(zeMemAllocShared(
                    context, &on_device, &on_host, bytes, ALIGNMENT, device, start
                )),
            }
        })?;
        self.allocations.fetch_add(1, Ordering::AcqRel);
        Ok(start.0.expose_provenance())
    }

    /// # Safety
    ///
    /// The address came from [`allocate`](Self::allocate). The driver checks nothing, so no command
    /// may use it any more, even by an indirect-access flag.
    pub(crate) unsafe fn free(&self, address: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(zeMemFree(self.handle(), ptr::with_exposed_provenance_mut(address))) }?;
        self.allocations.fetch_sub(1, Ordering::AcqRel);
        Ok(())
    }
}
