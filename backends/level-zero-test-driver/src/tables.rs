//! The tables through which the loader finds a driver's calls.
//!
//! A table is an array of functions that only grows from one version to the next. The places
//! are those of `ze_ddi.h`, and the loader has zeroed the rest.

use level_zero_sys::*;

use crate::api::append::*;
use crate::api::context::*;
use crate::api::device::*;
use crate::api::driver::*;
use crate::api::event::*;
use crate::api::kernel::*;
use crate::api::launch::*;
use crate::api::list::*;
use crate::api::memory::*;
use crate::api::module::*;
use crate::settings::SETTINGS;

macro_rules! tables {
    ($($export:ident { $($place:literal: $call:ident $(since $since:ident)?,)* })*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $export(version: ze_api_version_t, table: *mut usize) -> ze_result_t {
            // SAFETY: the loader gives a table of the version that it names.
            unsafe {
                fill(version, table, &[$(($place, $call as *const (), 0 $(| $since)?)),*])
            }
        }
    )*};
}

macro_rules! empty_tables {
    ($($export:ident)*) => { tables! { $($export {})* } };
}

/// # Safety
///
/// The table is null or is of this version, and each call's place is in it from the version given.
unsafe fn fill(
    version: ze_api_version_t,
    table: *mut usize,
    calls: &[(usize, *const (), ze_api_version_t)],
) -> ze_result_t {
    if table.is_null() {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    if version >> 16 != 1 {
        return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
    }
    for &(place, call, since) in calls {
        if since <= version.min(SETTINGS.api) {
            // SAFETY: the table's version has this place.
            unsafe { table.add(place).write(call.expose_provenance()) };
        }
    }
    ZE_RESULT_SUCCESS
}

tables! {
    zeGetGlobalProcAddrTable {
        0: zeInit,
        1: zeInitDrivers since ZE_API_VERSION_1_10,
    }
    zeGetDriverProcAddrTable {
        0: zeDriverGet,
        1: zeDriverGetApiVersion,
        2: zeDriverGetProperties,
        4: zeDriverGetExtensionProperties,
    }
    zeGetDeviceProcAddrTable {
        0: zeDeviceGet,
        2: zeDeviceGetProperties,
        3: zeDeviceGetComputeProperties,
        4: zeDeviceGetModuleProperties,
        5: zeDeviceGetCommandQueueGroupProperties,
        6: zeDeviceGetMemoryProperties,
        7: zeDeviceGetMemoryAccessProperties,
        13: zeDeviceGetStatus,
        14: zeDeviceGetGlobalTimestamps since ZE_API_VERSION_1_1,
    }
    zeGetContextProcAddrTable {
        0: zeContextCreate,
        1: zeContextDestroy,
        2: zeContextGetStatus,
    }
    zeGetCommandListProcAddrTable {
        1: zeCommandListCreateImmediate,
        2: zeCommandListDestroy,
        4: zeCommandListReset,
        5: zeCommandListAppendWriteGlobalTimestamp,
        6: zeCommandListAppendBarrier,
        8: zeCommandListAppendMemoryCopy,
        9: zeCommandListAppendMemoryFill,
        16: zeCommandListAppendMemoryPrefetch,
        17: zeCommandListAppendMemAdvise,
        18: zeCommandListAppendSignalEvent,
        19: zeCommandListAppendWaitOnEvents,
        22: zeCommandListAppendLaunchKernel,
    }
    zeGetEventPoolProcAddrTable {
        0: zeEventPoolCreate,
        1: zeEventPoolDestroy,
    }
    zeGetEventProcAddrTable {
        0: zeEventCreate,
        1: zeEventDestroy,
        3: zeEventHostSynchronize,
        4: zeEventQueryStatus,
        5: zeEventHostReset,
    }
    zeGetMemProcAddrTable {
        0: zeMemAllocShared,
        1: zeMemAllocDevice,
        2: zeMemAllocHost,
        3: zeMemFree,
    }
    zeGetModuleProcAddrTable {
        0: zeModuleCreate,
        1: zeModuleDestroy,
        3: zeModuleGetNativeBinary,
    }
    zeGetModuleBuildLogProcAddrTable {
        0: zeModuleBuildLogDestroy,
        1: zeModuleBuildLogGetString,
    }
    zeGetKernelProcAddrTable {
        0: zeKernelCreate,
        1: zeKernelDestroy,
        3: zeKernelSetGroupSize,
        6: zeKernelSetArgumentValue,
        7: zeKernelSetIndirectAccess,
        10: zeKernelGetProperties,
    }
}

// Loader 1.8 refuses a driver that lacks any of these.
empty_tables! {
    zeGetCommandQueueProcAddrTable zeGetFenceProcAddrTable zeGetImageProcAddrTable
    zeGetPhysicalMemProcAddrTable zeGetSamplerProcAddrTable zeGetVirtualMemProcAddrTable
    zesGetDeviceProcAddrTable zesGetDiagnosticsProcAddrTable zesGetDriverProcAddrTable
    zesGetEngineProcAddrTable zesGetFabricPortProcAddrTable zesGetFanProcAddrTable
    zesGetFirmwareProcAddrTable zesGetFrequencyProcAddrTable zesGetLedProcAddrTable
    zesGetMemoryProcAddrTable zesGetPerformanceFactorProcAddrTable zesGetPowerProcAddrTable
    zesGetPsuProcAddrTable zesGetRasProcAddrTable zesGetSchedulerProcAddrTable
    zesGetStandbyProcAddrTable zesGetTemperatureProcAddrTable zetGetCommandListProcAddrTable
    zetGetContextProcAddrTable zetGetDebugProcAddrTable zetGetDeviceProcAddrTable
    zetGetKernelProcAddrTable zetGetMetricGroupProcAddrTable zetGetMetricProcAddrTable
    zetGetMetricQueryPoolProcAddrTable zetGetMetricQueryProcAddrTable
    zetGetMetricStreamerProcAddrTable zetGetModuleProcAddrTable zetGetTracerExpProcAddrTable
}
