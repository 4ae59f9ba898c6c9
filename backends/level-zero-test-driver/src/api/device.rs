//! The device's properties.

use level_zero_sys::*;

use crate::abi::{Many, One, name};
use crate::clock;
use crate::limits::limits;
use crate::report::call;
use crate::settings::{Engine, SETTINGS};
use crate::state::{self, Id};

fn flag(is_set: bool, flag: u32) -> u32 {
    if is_set { flag } else { 0 }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDeviceGet(
    driver: Id,
    count: One<u32>,
    devices: Many<Id>,
) -> ze_result_t {
    call("zeDeviceGet", || {
        driver.require_driver();
        devices.list(&count, &[Id::DEVICE], One::write);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDeviceGetProperties(
    device: Id,
    properties: One<ze_device_properties_t>,
) -> ze_result_t {
    call("zeDeviceGetProperties", || {
        device.require_device();
        let profile = &SETTINGS.profile;
        // The tag chooses the unit: ticks a second, or whole nanoseconds a tick.
        let resolution = match properties.checked().stype {
            ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 => profile.ticks_per_second,
            _ => 1_000_000_000 / profile.ticks_per_second,
        };
        properties.answer(ze_device_properties_t {
            type_: ZE_DEVICE_TYPE_CPU,
            vendorId: limits().vendor,
            flags: flag(profile.is_integrated, ZE_DEVICE_PROPERTY_FLAG_INTEGRATED),
            maxMemAllocSize: SETTINGS.largest_allocation as u64,
            maxHardwareContexts: 1024,
            numThreadsPerEU: 1,
            physicalEUSimdWidth: 1,
            numEUsPerSubslice: 1,
            numSubslicesPerSlice: limits().compute_units.max(1),
            numSlices: 1,
            timerResolution: resolution,
            timestampValidBits: profile.timestamp_bits,
            kernelTimestampValidBits: 32,
            uuid: ze_device_uuid_t { id: limits().uuid("device") },
            name: name(
                format!("Level Zero test driver on a CPU ({} profile)", profile.name).as_bytes(),
            ),
            ..Default::default()
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDeviceGetComputeProperties(
    device: Id,
    properties: One<ze_device_compute_properties_t>,
) -> ze_result_t {
    call("zeDeviceGetComputeProperties", || {
        device.require_device();
        let (limits, sizes) = (limits(), &limits().sub_group_sizes);
        properties.answer(ze_device_compute_properties_t {
            maxTotalGroupSize: limits.group,
            maxGroupSizeX: limits.group_axes[0],
            maxGroupSizeY: limits.group_axes[1],
            maxGroupSizeZ: limits.group_axes[2],
            maxGroupCountX: SETTINGS.most_groups,
            maxGroupCountY: SETTINGS.most_groups,
            maxGroupCountZ: SETTINGS.most_groups,
            maxSharedLocalMemory: limits.local_bytes,
            numSubGroupSizes: sizes.len() as u32,
            subGroupSizes: std::array::from_fn(|index| sizes.get(index).copied().unwrap_or(0)),
            ..Default::default()
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDeviceGetModuleProperties(
    device: Id,
    properties: One<ze_device_module_properties_t>,
) -> ze_result_t {
    call("zeDeviceGetModuleProperties", || {
        device.require_device();
        let limits = limits();
        properties.answer(ze_device_module_properties_t {
            spirvVersionSupported: limits.spirv,
            flags: flag(limits.f64 != 0, ZE_DEVICE_MODULE_FLAG_FP64)
                | flag(limits.has_long_atomics, ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS),
            fp32flags: limits.f32,
            fp64flags: limits.f64,
            maxArgumentsSize: limits.argument_bytes,
            printfBufferSize: 1 << 20,
            nativeKernelSupported: ze_native_kernel_uuid_t { id: limits.uuid("binaries") },
            ..Default::default()
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDeviceGetCommandQueueGroupProperties(
    device: Id,
    count: One<u32>,
    groups: Many<ze_command_queue_group_properties_t>,
) -> ze_result_t {
    call("zeDeviceGetCommandQueueGroupProperties", || {
        device.require_device();
        let describe = |engine: &Engine| ze_command_queue_group_properties_t {
            flags: ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY
                | flag(engine.computes, ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE),
            maxMemoryFillPatternSize: engine.widest_pattern,
            numQueues: 1,
            ..Default::default()
        };
        let engines: Vec<_> = SETTINGS.profile.engines.iter().map(describe).collect();
        groups.list(&count, &engines, One::answer);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDeviceGetMemoryProperties(
    device: Id,
    count: One<u32>,
    memories: Many<ze_device_memory_properties_t>,
) -> ze_result_t {
    call("zeDeviceGetMemoryProperties", || {
        device.require_device();
        let memory = ze_device_memory_properties_t {
            totalSize: SETTINGS.memory as u64,
            name: name(b"the host's memory"),
            ..Default::default()
        };
        memories.list(&count, &[memory], One::answer);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDeviceGetMemoryAccessProperties(
    device: Id,
    properties: One<ze_device_memory_access_properties_t>,
) -> ze_result_t {
    call("zeDeviceGetMemoryAccessProperties", || {
        device.require_device();
        let (access, atomics) = (ZE_MEMORY_ACCESS_CAP_FLAG_RW, ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC);
        let concurrent = flag(
            SETTINGS.is_concurrent,
            atomics
                | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT
                | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC,
        );
        properties.answer(ze_device_memory_access_properties_t {
            hostAllocCapabilities: access
                | flag(SETTINGS.profile.has_host_atomics, atomics)
                | concurrent,
            deviceAllocCapabilities: access | atomics,
            sharedSingleDeviceAllocCapabilities: access | atomics | concurrent,
            ..Default::default()
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDeviceGetStatus(device: Id) -> ze_result_t {
    call("zeDeviceGetStatus", || {
        device.require_device();
        state::lock().status()
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDeviceGetGlobalTimestamps(
    device: Id,
    host_time: One<u64>,
    device_time: One<u64>,
) -> ze_result_t {
    call("zeDeviceGetGlobalTimestamps", || {
        device.require_device();
        device_time.write(clock::device_ticks());
        host_time.write(clock::host_nanoseconds());
        Ok(())
    })
}
