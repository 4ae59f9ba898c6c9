//! Finding devices, and asking what each can do.

use opencl3::context::Context;
use opencl3::device::{
    CL_DEVICE_ATOMIC_ORDER_SEQ_CST, CL_DEVICE_ATOMIC_SCOPE_DEVICE, CL_DEVICE_SVM_ATOMICS,
    CL_DEVICE_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, Device,
};
use opencl3::error_codes::{ClError, DLOPEN_FUNCTION_NOT_AVAILABLE, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::memory::{CL_MEM_SVM_ATOMICS, CL_MEM_SVM_FINE_GRAIN_BUFFER};
use opencl3::platform::{Platform, get_platforms};
use usm_kernel::ir::Features;
use usm_runtime::driver::Discovery;
use usm_runtime::{DeviceKind, Info, Sharing};

use crate::OpenCl;
use crate::lane::Lane;

/// What the loader returns when no driver is installed.
const PLATFORM_NOT_FOUND: i32 = -1001;

/// `CL_DEVICE_SUB_GROUP_SIZES_INTEL`.
const SUB_GROUP_SIZES: u32 = 0x4108;

/// Every OpenCL device that can share fine-grained memory.
pub fn discover() -> Discovery {
    Discovery::of(match get_platforms() {
        Ok(platforms) if !platforms.is_empty() => Ok(platforms.iter().flat_map(devices).collect()),
        Ok(_) | Err(ClError(PLATFORM_NOT_FOUND)) => Err("the OpenCL loader found no driver".into()),
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            Err("the OpenCL loader's library cannot be loaded".into())
        }
        Err(ClError(DLOPEN_FUNCTION_NOT_AVAILABLE)) => {
            Err("the OpenCL loader's library lacks clGetPlatformIDs".into())
        }
        Err(error) => Err(format!("clGetPlatformIDs returned {error}")),
    })
}

fn devices(platform: &Platform) -> Vec<Result<OpenCl, String>> {
    let driver = platform.name().unwrap_or_else(|_| "an OpenCL driver".into());
    let attempt = |device: Device| {
        let name = device.name().unwrap_or_else(|_| "a device".into());
        match open(&driver, device) {
            Ok(opened) => opened.map_err(|lack| format!("{name} ({driver}) {lack}")),
            Err(error) => Err(format!("{name} ({driver}) cannot be opened: {error}")),
        }
    };
    match platform.get_devices(CL_DEVICE_TYPE_ALL) {
        Ok(ids) if !ids.is_empty() => ids.into_iter().map(Device::new).map(attempt).collect(),
        Ok(_) => vec![Err(format!("{driver} has no device"))],
        Err(error) => vec![Err(format!("{driver} cannot list its devices: {error}"))],
    }
}

/// The device, or what it lacks.
fn open(driver: &str, device: Device) -> Result<Result<OpenCl, &'static str>, ClError> {
    let svm = device.svm_mem_capability();
    let requirements = [
        (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0, "has no fine-grained shared virtual memory"),
        (
            device.available()? && device.compiler_available()?,
            "is not available, or has no compiler",
        ),
        (
            device.address_bits()? == 64 && device.profile()? == "FULL_PROFILE",
            "is not a 64-bit device of the full profile",
        ),
        (
            device.endian_little()? == cfg!(target_endian = "little"),
            "has another byte order than the host",
        ),
    ];
    if let Some((_, lack)) = requirements.into_iter().find(|(met, _)| !met) {
        return Ok(Err(lack));
    }

    // Shared virtual memory needs OpenCL 2.0, where fences are required; 3.0 made them optional.
    let is_second = device.version()?.starts_with("OpenCL 2.");
    let fence = CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    let (extensions, exact) =
        (device.extensions()?, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT | CL_FP_DENORM);
    let has = |name| extensions.split_whitespace().any(|extension| extension == name);
    // Only Intel's extension lets a kernel fix the size of its sub-groups. PoCL 7.1 offers it, but
    // gives wrong values once one sub-group branches away from the others.
    let can_require = driver != "Portable Computing Language"
        && has("cl_intel_required_subgroup_size")
        && has("cl_khr_subgroup_shuffle");
    let sizes = if can_require { device.get_data(SUB_GROUP_SIZES)? } else { Vec::new() };
    let sizes = sizes.as_chunks().0.iter().map(|&size| usize::from_ne_bytes(size));
    let features = Features {
        f64: has("cl_khr_fp64"),
        atomics64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        fences: is_second || device.atomic_fence_capabilities()? & fence == fence,
        exact_f32: device.single_fp_config()? & exact == exact,
        float_atomics: false,
        lanes: 0,
        sub_group_sizes: sizes
            .filter(|size| size.is_power_of_two() && *size <= 32)
            .fold(0, |all, size| all | size),
    };
    let kind = match device.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        _ => DeviceKind::Other,
    };
    let extents = device.max_work_item_sizes()?;
    let info = Info {
        backend: "opencl",
        name: device.name()?.trim().into(),
        driver: format!("{driver} {}", device.driver_version()?),
        kind,
        compute_units: device.max_compute_units()? as usize,
        memory: device.global_mem_size()? as usize,
        max_allocation: device.max_mem_alloc_size()? as usize,
        alignment: 128,
        sharing: Sharing::Allocations,
        memory_mode: "fine-grained SVM",
        details: Vec::new(),
        host_atomics: false,
        has_addresses: true,
        blanket_indirect: false,
        runs_rust: false,
        features,
        max_group_size: device.max_work_group_size()?,
        max_group_extent: [2, 1, 0].map(|axis| extents.get(axis).copied().unwrap_or(1)),
        // OpenCL states no limit, but drivers count work-groups in 32 bits.
        max_groups: [1 << 4, 1 << 10, 1 << 16],
        local_memory: device.local_mem_size()? as usize,
        // A driver for the CPU runs a whole work-group on one thread, whose stack may be 2 MiB.
        private_memory: if kind == DeviceKind::Cpu { 1 << 20 } else { usize::MAX },
        max_argument_bytes: device.max_parameter_size()?,
        max_fill_pattern: 128,
        compute_lanes: 2,
        copy_lanes: usize::from(kind != DeviceKind::Cpu),
    };

    let context = Context::from_device(&device)?;
    let lanes = (0..info.lanes()).map(|_| Lane::new(&context)).collect::<Result<_, _>>()?;
    let atomics = if svm & CL_DEVICE_SVM_ATOMICS != 0 { CL_MEM_SVM_ATOMICS } else { 0 };
    let newest_language = if is_second { "-cl-std=CL2.0" } else { "-cl-std=CL3.0" };
    Ok(Ok(OpenCl {
        info,
        lanes,
        context,
        svm_flags: CL_MEM_SVM_FINE_GRAIN_BUFFER | atomics,
        newest_language,
    }))
}
