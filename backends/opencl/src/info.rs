//! A device's limits and features, as the runtime takes them.

use opencl3::device::{
    CL_DEVICE_ATOMIC_ORDER_SEQ_CST, CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
    CL_DEVICE_ATOMIC_SCOPE_DEVICE, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, Device,
};
use opencl3::error_codes::ClError;
use usm_ir::Features;
use usm_runtime::{DeviceKind, Info, Sharing, system};

use crate::abilities::Abilities;
use crate::memory::ALIGNMENT;
use crate::mode::Mode;

/// `CL_DEVICE_SUB_GROUP_SIZES_INTEL`.
const SUB_GROUP_SIZES: u32 = 0x4108;

/// NVIDIA's `clEnqueueFillBuffer` goes wrong in a buffer of a few gibibytes, and may never end there.
const NVIDIA_LARGEST: usize = 1 << 30;

pub(crate) fn describe(
    device: &Device,
    abilities: &Abilities,
    mode: Mode,
) -> Result<Info, ClError> {
    // OpenCL 2 requires every order and scope. 1.2 has none, and 3.0 made them optional.
    let (fences, atomics) = match abilities.version.0 {
        ..2 => (0, 0),
        2 => (!0, !0),
        _ => (device.atomic_fence_capabilities()?, device.atomic_memory_capabilities()?),
    };
    let (kind, sharing) = (abilities.kind, mode.sharing(abilities));
    let features = features(device, abilities, fences & atomics)?;
    // The host's own processor has no wider scope than the device.
    let reaches_host = if kind == DeviceKind::Cpu {
        atomics & CL_DEVICE_ATOMIC_SCOPE_DEVICE != 0
    } else {
        atomics & fences & CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES != 0
    };
    let extents = device.max_work_item_sizes()?;
    Ok(Info {
        backend: "opencl",
        name: device.name()?.trim().into(),
        driver: format!("{} {}", abilities.driver, device.driver_version()?),
        kind,
        compute_units: device.max_compute_units()? as usize,
        memory: device.global_mem_size()? as usize,
        max_allocation: (device.max_mem_alloc_size()? as usize).min(if abilities.is_nvidia() {
            NVIDIA_LARGEST
        } else {
            usize::MAX
        }),
        alignment: ALIGNMENT,
        sharing,
        is_integrated: abilities.is_integrated,
        has_context_memory: matches!(sharing, Sharing::Discrete | Sharing::Allocations),
        memory_mode: mode.description(),
        details: vec![
            ("SVM", abilities.describe_svm()),
            ("USM", abilities.describe_usm()),
            ("modes", Mode::names(&Mode::offered(abilities))),
        ],
        // Without 64-bit atomics, not even a load of that size would be atomic.
        host_atomics: mode.shares_atomics(abilities) && reaches_host && features.atomics64,
        has_addresses: mode != Mode::Buffers,
        indirect_access_uses_all: mode == Mode::Usm,
        runs_rust: false,
        features,
        max_group_size: device.max_work_group_size()?,
        max_group_extent: [2, 1, 0].map(|axis| extents.get(axis).copied().unwrap_or(1)),
        // OpenCL states no limit, but drivers count work-groups in 32 bits.
        max_groups: [1 << 4, 1 << 10, 1 << 16],
        local_memory: device.local_mem_size()? as usize,
        // A driver for the CPU runs a whole work-group on one thread, whose stack may be 2 MiB.
        private_memory: if kind == DeviceKind::Cpu { 1 << 20 } else { usize::MAX },
        // Intel's driver lowers a kernel's largest work-group to fit the stack. PoCL overflows it
        // instead. It keeps values of its own there too, so a kernel gets only half.
        stack_memory: if kind == DeviceKind::Cpu && abilities.is_pocl() {
            system::thread_stack() / 2
        } else {
            usize::MAX
        },
        max_argument_bytes: device.max_parameter_size()?,
        max_fill_pattern: ALIGNMENT,
        compute_streams: 2,
        copy_streams: usize::from(kind != DeviceKind::Cpu && sharing <= Sharing::Discrete),
    })
}

fn features(device: &Device, abilities: &Abilities, fences: u64) -> Result<Features, ClError> {
    let fence = CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    let exact = CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT | CL_FP_DENORM;
    let has = |name| abilities.has(name);
    // Only Intel's extension lets a kernel fix the size of its sub-groups. PoCL 7.1 offers it, but
    // gives wrong values once one sub-group branches away from the others.
    let can_require = !abilities.is_pocl()
        && abilities.version >= (2, 0)
        && has("cl_intel_required_subgroup_size")
        && has("cl_khr_subgroup_shuffle");
    let sizes = if can_require { device.get_data(SUB_GROUP_SIZES)? } else { Vec::new() };
    let sizes = sizes.as_chunks().0.iter().map(|&size| usize::from_ne_bytes(size));
    Ok(Features {
        // Rusticl offers it only on request, and on the CPU gets some results wrong.
        f64: has("cl_khr_fp64") && !abilities.is_llvmpipe(),
        atomics64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        // NVIDIA's OpenCL C has none of its own, and takes those of PTX.
        fences: fences & fence == fence || abilities.is_nvidia(),
        exact_f32: device.single_fp_config()? & exact == exact,
        float_atomics: false,
        estimates: false,
        only_assembles: false,
        loose_maths: true,
        lanes: 0,
        is_serial: abilities.kind == DeviceKind::Cpu,
        folds_zeros: abilities.is_rusticl(),
        crashes_on_sticky_values: abilities.is_intels_for_the_cpu(),
        shares_racing_loads: abilities.is_intels_for_the_cpu(),
        shares_pointers: abilities.is_intels_for_the_cpu(),
        miscounts_loops: abilities.is_intels_for_the_cpu(),
        interleaves_arrays: abilities.is_intels_for_the_cpu(),
        needs_flat_barriers: abilities.is_pocl(),
        sub_group_sizes: sizes
            .filter(|size| size.is_power_of_two() && *size <= 32)
            .fold(0, |all, size| all | size),
    })
}
