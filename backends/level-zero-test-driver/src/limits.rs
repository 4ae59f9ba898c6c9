//! What kernels can do: no more than both the profile and the OpenCL device allow.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use level_zero_sys::*;
use opencl3::device::*;
use opencl3::error_codes::ClError;

use crate::opencl::OPENCL;
use crate::settings::SETTINGS;

/// `CL_DEVICE_SUB_GROUP_SIZES_INTEL`.
const SUB_GROUP_SIZES: u32 = 0x4108;

/// The number that Khronos gives PoCL as a vendor. Its CPUs report that of the chip's maker instead.
const POCL: u32 = 0x10006;

pub(crate) const INTEL: u32 = 0x8086;

#[derive(Default)]
pub(crate) struct Limits {
    /// The OpenCL device and its driver's version, with the profile. Binaries suit only the same.
    identity: String,
    /// That of whatever compiles the kernels, so that a program can avoid its faults.
    pub(crate) vendor: u32,
    /// The newest version of SPIR-V, as Level Zero writes versions.
    pub(crate) spirv: u32,
    pub(crate) f32: ze_device_fp_flags_t,
    /// 0 if there is no `f64`.
    pub(crate) f64: ze_device_fp_flags_t,
    pub(crate) has_long_atomics: bool,
    pub(crate) sub_group_sizes: Vec<u32>,
    pub(crate) group: u32,
    pub(crate) group_axes: [u32; 3],
    pub(crate) local_bytes: u32,
    pub(crate) argument_bytes: u32,
    pub(crate) compute_units: u32,
}

pub(crate) fn limits() -> &'static Limits {
    static NO_KERNELS: LazyLock<Limits> = LazyLock::new(Limits::default);
    OPENCL.as_ref().map_or(&NO_KERNELS, |opencl| &opencl.limits)
}

impl Limits {
    pub(crate) fn of(device: &Device) -> Result<Self, ClError> {
        let (extensions, profile) = (device.extensions()?, &SETTINGS.profile);
        let has = |name| extensions.split_whitespace().any(|extension| extension == name);
        let can_require = has("cl_intel_required_subgroup_size");
        let sizes = if can_require { device.get_data(SUB_GROUP_SIZES)? } else { Vec::new() };
        let sizes = sizes.as_chunks().0.iter().map(|&size| usize::from_ne_bytes(size) as u32);
        let group = device.max_work_group_size()?.min(profile.largest_group as usize);
        // PoCL lists every number from 0, and Level Zero has room for eight.
        let sizes = sizes.filter(|&size| size.is_power_of_two() && size <= group as u32);
        let axes = device.max_work_item_sizes()?;
        Ok(Self {
            identity: format!("{} {} {}", device.name()?, device.driver_version()?, profile.name),
            vendor: if device.version()?.contains("PoCL") { POCL } else { device.vendor_id()? },
            spirv: 1 << 16 | 2,
            f32: float_flags(device.single_fp_config()?),
            f64: if has("cl_khr_fp64") { float_flags(device.double_fp_config()?) } else { 0 },
            has_long_atomics: has("cl_khr_int64_base_atomics")
                && has("cl_khr_int64_extended_atomics"),
            sub_group_sizes: sizes.take(8).collect(),
            group: group as u32,
            group_axes: [0, 1, 2].map(|axis| axes[axis].min(group) as u32),
            local_bytes: device.local_mem_size()?.min(64 << 10) as u32,
            argument_bytes: device.max_parameter_size()?.min(2048) as u32,
            compute_units: device.max_compute_units()?,
        })
    }

    /// A digest of something, which also depends on the device.
    pub(crate) fn digest(&self, of: impl Hash) -> [u8; 8] {
        let mut hasher = DefaultHasher::new();
        (&self.identity, of).hash(&mut hasher);
        hasher.finish().to_le_bytes()
    }

    pub(crate) fn uuid(&self, of: &str) -> [u8; 16] {
        let halves = [0, 1].map(|half| self.digest((of, half)));
        std::array::from_fn(|index| halves[index / 8][index % 8])
    }
}

fn float_flags(config: u64) -> ze_device_fp_flags_t {
    let pairs = [
        (CL_FP_DENORM, ZE_DEVICE_FP_FLAG_DENORM),
        (CL_FP_INF_NAN, ZE_DEVICE_FP_FLAG_INF_NAN),
        (CL_FP_ROUND_TO_NEAREST, ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST),
        (CL_FP_ROUND_TO_ZERO, ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO),
        (CL_FP_ROUND_TO_INF, ZE_DEVICE_FP_FLAG_ROUND_TO_INF),
        (CL_FP_FMA, ZE_DEVICE_FP_FLAG_FMA),
        (CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT),
    ];
    pairs.into_iter().filter(|(bit, _)| config & bit != 0).map(|(_, flag)| flag).sum()
}
