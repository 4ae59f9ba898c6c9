//! A program that makes every call, through the real loader and its validation layers.

use std::ffi::CStr;
use std::ptr::null_mut;

use level_zero_sys::*;

use crate::child::{absent, driver, finishes};
use crate::rig::{COMPUTE, Rig, read};

const LAYERS: [&str; 5] = [
    "ZE_ENABLE_VALIDATION_LAYER",
    "ZE_ENABLE_PARAMETER_VALIDATION",
    "ZE_ENABLE_HANDLE_LIFETIME",
    "ZEL_ENABLE_EVENTS_CHECKER",
    "ZEL_ENABLE_BASIC_LEAK_CHECKER",
];

#[test]
#[ignore = "needs SPIR-V and a loader"]
fn every_call_reaches_the_driver_through_the_loader() {
    let driver = driver();
    let mut variables = LAYERS.map(|layer| (layer, "1")).to_vec();
    variables.push(("ZE_ENABLE_ALT_DRIVERS", driver.to_str().unwrap()));
    for (api, version, profile) in
        [("1.3", ZE_API_VERSION_1_3, "integrated"), ("newest", ZE_API_VERSION_CURRENT, "discrete")]
    {
        let run = finishes(&[("API", api), ("PROFILE", profile)], &variables, || {
            // SAFETY: a library of this name is Level Zero's loader.
            let loader = unsafe { Loader::new("libze_loader.so.1") };
            let rig = Rig::new(loader.unwrap_or_else(|_| absent("there is no Level Zero loader")));
            assert_eq!(get!(rig.zeDriverGetApiVersion(rig.driver), 0), version);
            ask(&rig, profile == "discrete");
            work(&rig);
            // Its last checks run when it is closed, or at exit.
            std::mem::forget(rig);
        });
        let Some(run) = run else { continue };
        let printed = run.printed.to_lowercase();
        assert!(!printed.contains("warning") && !printed.contains("leak ="), "{printed}");
        // A driver starts through `zeInitDrivers` or `zeInit`, and the loader chooses which.
        let calls = run.calls.keys().filter(|name| name.starts_with("ze"));
        let others = calls.filter(|name| !name.starts_with("zeInit") && *name != "zeDriverGet");
        assert_eq!(others.count(), 48, "{:?}", run.calls);
    }
}

fn ask(rig: &Rig, is_discrete: bool) {
    let driver = tagged!(ze_driver_properties_t, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
    assert_eq!(get!(rig.zeDriverGetProperties(rig.driver), driver).driverVersion, 1);
    let extension = get!(
        rig.zeDriverGetExtensionProperties(rig.driver, &mut 1),
        ze_driver_extension_properties_t::default()
    );
    let text =
        |name: [_; 256]| CStr::from_bytes_until_nul(&name.map(|c| c as u8)).unwrap().to_owned();
    assert_eq!(&*text(extension.name), ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME);

    let device = tagged!(ze_device_properties_t, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
    let device = get!(rig.zeDeviceGetProperties(rig.device), device);
    assert!(text(device.name).to_str().unwrap().contains("test driver on a CPU"));
    assert_eq!(device.type_, ZE_DEVICE_TYPE_CPU);
    assert_eq!(device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED == 0, is_discrete);

    let compute =
        tagged!(ze_device_compute_properties_t, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
    assert_eq!(
        get!(rig.zeDeviceGetComputeProperties(rig.device), compute).maxGroupCountX,
        u32::MAX
    );
    let memory = tagged!(ze_device_memory_properties_t, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES);
    assert_eq!(
        get!(rig.zeDeviceGetMemoryProperties(rig.device, &mut 1), memory).totalSize,
        4 << 30
    );
    let access = tagged!(
        ze_device_memory_access_properties_t,
        ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES
    );
    let host =
        get!(rig.zeDeviceGetMemoryAccessProperties(rig.device), access).hostAllocCapabilities;
    assert_eq!(host & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC == 0, is_discrete);

    let mut groups = 0;
    ok!(rig.zeDeviceGetCommandQueueGroupProperties(rig.device, &mut groups, null_mut()));
    assert_eq!(groups, 1 + u32::from(is_discrete));
    ok!(rig.zeDeviceGetGlobalTimestamps(rig.device, &mut 0, &mut 0));
    ok!(rig.zeContextGetStatus(rig.context));
}

fn work(rig: &Rig) {
    let on_device = tagged!(ze_device_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    let on_host = tagged!(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    let shared = get!(
        rig.zeMemAllocShared(rig.context, &on_device, &on_host, 16, 4096, rig.device),
        null_mut()
    );
    assert_eq!(shared.addr() % 4096, 0);
    let (values, time) = (rig.memory(16), rig.host(8));

    let first = rig.module();
    let second = rig.build(ZE_MODULE_FORMAT_NATIVE, &rig.native(first), c"").0.unwrap();
    let kernel = rig.adder(second, values);
    ok!(rig.zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED));
    let properties = tagged!(ze_kernel_properties_t, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
    assert_eq!(get!(rig.zeKernelGetProperties(kernel), properties).numKernelArgs, 2);

    let (list, pool) = (rig.list(COMPUTE), rig.pool(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 5));
    let events = [0, 1, 2, 3, 4].map(|index| rig.event_in(pool, index));
    let [started, filled, mut added, timed, done] = events;
    ok!(rig.zeCommandListAppendMemoryPrefetch(list, shared, 16));
    ok!(rig.zeCommandListAppendMemAdvise(list, rig.device, shared, 16, 0));
    rig.signal(list, started);
    rig.fill(list, values, &7u32.to_ne_bytes(), 16, filled, &[started]);
    rig.launch(list, kernel, 1, added, &[filled]);
    ok!(rig.zeCommandListAppendWaitOnEvents(list, 1, &mut added));
    ok!(rig.zeCommandListAppendWriteGlobalTimestamp(list, time.cast(), timed, 0, null_mut()));
    rig.copy(list, shared, values, 16, null_mut(), &[timed]);
    ok!(rig.zeCommandListAppendBarrier(list, done, 0, null_mut()));
    rig.wait(done);
    assert_eq!(read::<[u32; 4]>(shared), [12; 4]);

    for event in events {
        ok!(rig.zeEventQueryStatus(event));
        ok!(rig.zeEventHostReset(event));
        ok!(rig.zeEventDestroy(event));
    }
    ok!(rig.zeEventPoolDestroy(pool));
    ok!(rig.zeCommandListDestroy(list));
    ok!(rig.zeKernelDestroy(kernel));
    [first, second].into_iter().for_each(|module| ok!(rig.zeModuleDestroy(module)));
    [shared, values, time].into_iter().for_each(|start| rig.free(start));
    ok!(rig.zeContextDestroy(rig.context));
}
