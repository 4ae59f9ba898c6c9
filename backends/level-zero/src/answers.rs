//! What a driver says of a device, as it says it.

use level_zero_sys::*;
use usm_ir::Features;
use usm_runtime::{Because, ErrorKind, Result};

use crate::api::{call, list, structure, text};

pub(crate) struct Answers {
    pub(crate) api: ze_api_version_t,
    pub(crate) driver: ze_driver_properties_t,
    pub(crate) extensions: Vec<ze_driver_extension_properties_t>,
    pub(crate) device: ze_device_properties_t,
    pub(crate) compute: ze_device_compute_properties_t,
    pub(crate) module: ze_device_module_properties_t,
    pub(crate) groups: Vec<ze_command_queue_group_properties_t>,
    pub(crate) memories: Vec<ze_device_memory_properties_t>,
    pub(crate) access: ze_device_memory_access_properties_t,
}

impl Answers {
    /// # Safety
    ///
    /// The device is that driver's.
    pub(crate) unsafe fn of(
        driver: ze_driver_handle_t,
        device: ze_device_handle_t,
    ) -> Result<Self> {
        macro_rules! ask {
            ($function:ident($handle:expr) -> $name:ident, $stype:ident) => {{
                let mut answer = structure!($name, $stype);
                call!($function($handle, &mut answer)).map(|()| answer)?
            }};
            ($function:ident($handle:expr) -> [$name:ident], $stype:ident) => {
                list(structure!($name, $stype), |count, all| call!($function($handle, count, all)))?
            };
        }
        let mut api = 0;
        // SAFETY: the caller's promise. Each answer has its type set, and room for what is asked.
        unsafe {
            call!(zeDriverGetApiVersion(driver, &mut api))?;
            if api < ZE_API_VERSION_1_2 {
                return Err(ErrorKind::Unsupported.because("its driver is older than API 1.2"));
            }
            Ok(Self {
                api,
                driver: ask!(zeDriverGetProperties(driver) -> ze_driver_properties_t,
                    ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES),
                extensions: list(Default::default(), |count, all| {
                    call!(zeDriverGetExtensionProperties(driver, count, all))
                })?,
                device: ask!(zeDeviceGetProperties(device) -> ze_device_properties_t,
                    ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2),
                compute: ask!(zeDeviceGetComputeProperties(device) -> ze_device_compute_properties_t,
                    ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES),
                module: ask!(zeDeviceGetModuleProperties(device) -> ze_device_module_properties_t,
                    ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES),
                groups: ask!(zeDeviceGetCommandQueueGroupProperties(device)
                    -> [ze_command_queue_group_properties_t],
                    ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES),
                memories: ask!(zeDeviceGetMemoryProperties(device)
                    -> [ze_device_memory_properties_t],
                    ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES),
                access: ask!(zeDeviceGetMemoryAccessProperties(device)
                    -> ze_device_memory_access_properties_t,
                    ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES),
            })
        }
    }

    pub(crate) fn has(&self, extension: &std::ffi::CStr) -> bool {
        self.extensions.iter().any(|own| text(&own.name).as_bytes() == extension.to_bytes())
    }

    /// Whether its compiler is PoCL, by the number that Khronos gives that vendor.
    pub(crate) fn is_pocl(&self) -> bool {
        self.device.vendorId == 0x10006
    }

    fn is_intels_for_the_cpu(&self) -> bool {
        self.device.vendorId == 0x8086 && self.device.type_ == ZE_DEVICE_TYPE_CPU
    }

    /// The groups of engines that can copy, and that can or cannot run kernels.
    pub(crate) fn engines(&self, compute: bool) -> impl Iterator<Item = u32> {
        let fits = move |flags: u32| {
            flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY != 0
                && (flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0) == compute
        };
        let usable = (0..).zip(&self.groups).filter(move |(_, g)| g.numQueues > 0 && fits(g.flags));
        usable.map(|(ordinal, _)| ordinal)
    }

    pub(crate) fn features(&self) -> Features {
        let Self { compute, module, .. } = self;
        let exact = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
        // PoCL gives wrong values once a sub-group branches away from the others.
        let count = if self.is_pocl() { 0 } else { compute.numSubGroupSizes };
        let sizes = compute.subGroupSizes.iter().take(count as usize);
        Features {
            f64: module.flags & ZE_DEVICE_MODULE_FLAG_FP64 != 0,
            atomics64: module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS != 0,
            fences: true,
            exact_f32: module.fp32flags & exact == exact,
            float_atomics: false,
            estimates: false,
            only_assembles: false,
            loose_maths: true,
            lanes: 0,
            is_serial: false,
            folds_zeros: false,
            crashes_on_sticky_values: self.is_intels_for_the_cpu(),
            shares_racing_loads: self.is_intels_for_the_cpu(),
            shares_pointers: self.is_intels_for_the_cpu(),
            miscounts_loops: self.is_intels_for_the_cpu(),
            interleaves_arrays: self.is_intels_for_the_cpu(),
            needs_flat_barriers: self.is_pocl(),
            sub_group_sizes: sizes
                .filter(|size| size.is_power_of_two() && **size <= 32)
                .fold(0, |all, &size| all | size as usize),
        }
    }
}
