//! Allocating and freeing.

use level_zero_sys::*;

use crate::abi::{One, at_most};
use crate::heap::{Allocation, Kind};
use crate::report::{Outcome, call, note, require};
use crate::settings::SETTINGS;
use crate::state::{self, Id};
use crate::tags::Tagged;

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeMemAllocDevice(
    context: Id,
    description: One<ze_device_mem_alloc_desc_t>,
    size: usize,
    alignment: usize,
    device: Id,
    start: One<usize>,
) -> ze_result_t {
    call("zeMemAllocDevice", || {
        device.require_device();
        check_device(&description);
        check_size(size, is_relaxed(&description));
        allocate(context, Kind::Device, size, alignment, start)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeMemAllocHost(
    context: Id,
    description: One<ze_host_mem_alloc_desc_t>,
    size: usize,
    alignment: usize,
    start: One<usize>,
) -> ze_result_t {
    call("zeMemAllocHost", || {
        check_host(&description);
        check_size(size, is_relaxed(&description));
        allocate(context, Kind::Host, size, alignment, start)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeMemAllocShared(
    context: Id,
    on_device: One<ze_device_mem_alloc_desc_t>,
    on_host: One<ze_host_mem_alloc_desc_t>,
    size: usize,
    alignment: usize,
    device: Id,
    start: One<usize>,
) -> ze_result_t {
    call("zeMemAllocShared", || {
        // Memory that is associated with no device is only for those with cross-device access.
        require!(device != Id::NULL, "the device did not report cross-device shared access");
        device.require_device();
        check_device(&on_device);
        check_host(&on_host);
        check_size(size, is_relaxed(&on_device) || is_relaxed(&on_host));
        allocate(context, Kind::Shared, size, alignment, start)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeMemFree(context: Id, start: usize) -> ze_result_t {
    call("zeMemFree", || {
        let mut state = state::lock();
        state.contexts.require(context);
        let allocation = state.heap.holder(context, start, 0);
        require!(allocation.start == start, "{start:#x} is not the start of its allocation");
        state.pending.require_unused(allocation.id, "allocation");
        state.pending.require_unreachable(context, allocation.kind, allocation.id);
        state.heap.free(start);
        state.status()
    })
}

fn check_device(description: &One<ze_device_mem_alloc_desc_t>) {
    let ze_device_mem_alloc_desc_t { flags, ordinal, .. } = description.checked();
    at_most("the device's flags", flags, 0x7);
    at_most("the memory's ordinal", ordinal, 0);
}

fn check_host(description: &One<ze_host_mem_alloc_desc_t>) {
    at_most("the host's flags", description.checked().flags, 0x1f);
}

fn is_relaxed(description: &One<impl Tagged + Copy>) -> bool {
    let limits = description.extension::<ze_relaxed_allocation_limits_exp_desc_t>();
    limits.is_some_and(|limits| {
        limits.read().flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE != 0
    })
}

fn check_size(size: usize, is_relaxed: bool) {
    require!(size > 0, "the size is zero");
    let most = SETTINGS.largest_allocation;
    if size > most {
        require!(
            is_relaxed,
            "{size} bytes are over maxMemAllocSize, {most}, without relaxed limits"
        );
        note("allocation:large");
    }
}

fn allocate(context: Id, kind: Kind, size: usize, alignment: usize, start: One<usize>) -> Outcome {
    require!(
        alignment == 0 || alignment.is_power_of_two(),
        "an alignment of {alignment} is no power of two"
    );
    let mut state = state::usable()?;
    state.contexts.require(context);
    if kind != Kind::Host && size > SETTINGS.memory - state.heap.used {
        note("allocation:refused");
        return Err(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    }
    let allocation = Allocation::new(context, kind, size, alignment)
        .ok_or(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY)?;
    start.write(allocation.start);
    state.heap.add(allocation);
    Ok(())
}
