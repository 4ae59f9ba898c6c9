//! How a device is used, as follows from its driver's answers.

use level_zero_sys::*;
use usm_emit::Options;
use usm_runtime::driver::RawKind;
use usm_runtime::{Because, DeviceKind, ErrorKind, Info, Result, Sharing, system};

use crate::answers::Answers;
use crate::api::{Handle, text};
use crate::memory::{ALIGNMENT, Access};

/// SPIR-V 1.2, in the form in which Level Zero gives versions.
const SPIRV_1_2: u32 = 1 << 16 | 2;

/// With two lists, the driver may overlap the kernels of two queues. Both name the same engine.
const COMPUTE_STREAMS: usize = 2;

/// What the back end needs to know, besides [`Info`].
pub(crate) struct Properties {
    pub(crate) driver: Handle<_ze_driver_handle_t>,
    pub(crate) device: Handle<_ze_device_handle_t>,
    pub(crate) api: ze_api_version_t,
    /// The group of engines that each stream runs on.
    pub(crate) groups: Vec<u32>,
    pub(crate) access: Access,
    /// The most bytes that are allocated without asking for relaxed limits.
    pub(crate) ordinary_limit: usize,
    /// Whether a kernel can be asked for its largest work-group.
    pub(crate) has_kernel_limits: bool,
    pub(crate) emitter: Options,
    pub(crate) ticks_a_second: u64,
    pub(crate) timestamp_bits: u32,
    /// All that decides whether a native binary fits.
    pub(crate) target: String,
}

impl Properties {
    /// # Safety
    ///
    /// The device is that driver's.
    pub(crate) unsafe fn query(
        driver: ze_driver_handle_t,
        device: ze_device_handle_t,
    ) -> Result<(Self, Info)> {
        // SAFETY: the caller's promise.
        let answers = unsafe { Answers::of(driver, device) }?;
        let (name, access) = (text(&answers.device.name), Access::new(&answers.access));
        let lacks = |what| ErrorKind::Unsupported.because(format!("{name} has no {what}"));
        let compute = answers.engines(true).next().ok_or_else(|| lacks("engine for kernels"))?;
        let requirements = [
            (answers.module.spirvVersionSupported >= SPIRV_1_2, "compiler for SPIR-V 1.2"),
            (access.allows(RawKind::Host, ZE_MEMORY_ACCESS_CAP_FLAG_RW), "access to host memory"),
            (access.allows(RawKind::Device, ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC), "atomics"),
            (answers.compute.maxTotalGroupSize > 0, "work-groups"),
        ];
        if let Some((_, what)) = requirements.into_iter().find(|(met, _)| !met) {
            return Err(lacks(what));
        }

        let is_integrated = answers.device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED != 0;
        let sharing = access.sharing(is_integrated);
        let copiers = answers.engines(false).take(if sharing <= Sharing::Discrete { 2 } else { 0 });
        let (own, module) = (&answers.device, &answers.module);
        let properties = Self {
            driver: Handle(driver),
            device: Handle(device),
            api: answers.api,
            groups: [compute; COMPUTE_STREAMS].into_iter().chain(copiers).collect(),
            access,
            ordinary_limit: own.maxMemAllocSize as usize,
            has_kernel_limits: answers.has(ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME),
            emitter: Options { pinned_loads: answers.is_pocl(), ..Options::default() },
            ticks_a_second: own.timerResolution,
            timestamp_bits: own.timestampValidBits,
            target: format!(
                "{name}, {:x}:{:x}, {:x}, {:x?}",
                own.vendorId,
                own.deviceId,
                answers.driver.driverVersion,
                module.nativeKernelSupported.id
            ),
        };
        let info = properties.describe(&answers, name, sharing);
        Ok((properties, info))
    }

    fn describe(&self, answers: &Answers, name: String, sharing: Sharing) -> Info {
        let Answers { device, compute, .. } = answers;
        let kind = match device.type_ {
            ZE_DEVICE_TYPE_GPU => DeviceKind::Gpu,
            ZE_DEVICE_TYPE_CPU => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        };
        // Allocations go to the first of the device's memories.
        let memory = answers.memories.first().map_or(self.ordinary_limit, |m| m.totalSize as usize);
        let is_relaxed = answers.has(ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME)
            || answers.has(c"ZE_extension_relaxed_allocation_limits");
        let widest = answers.groups[self.groups[0] as usize].maxMemoryFillPatternSize;
        let (features, version) = (answers.features(), answers.driver.driverVersion);
        // Drivers count the work-items in each dimension in 32 bits too.
        let most_groups = |count: u32| count.clamp(1, u32::MAX / compute.maxTotalGroupSize);
        Info {
            backend: "level-zero",
            name,
            driver: format!(
                "Level Zero {}.{}, driver {version:#x}",
                self.api >> 16,
                self.api & 0xffff
            ),
            kind,
            compute_units: (device.numSlices as usize * device.numSubslicesPerSlice as usize)
                .max(1),
            memory,
            max_allocation: if is_relaxed { memory } else { self.ordinary_limit },
            alignment: ALIGNMENT,
            sharing,
            is_integrated: kind == DeviceKind::Cpu
                || device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED != 0,
            has_context_memory: true,
            memory_mode: "Level Zero's unified shared memory",
            details: vec![
                ("USM", self.access.describe()),
                ("order", if self.is_in_order() { "in-order lists" } else { "events" }.into()),
            ],
            host_atomics: sharing >= Sharing::Discrete
                && features.atomics64
                && self.access.allows(RawKind::Host, ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC),
            has_addresses: true,
            indirect_access_uses_all: true,
            runs_rust: false,
            features,
            max_group_size: compute.maxTotalGroupSize as usize,
            max_group_extent: [compute.maxGroupSizeZ, compute.maxGroupSizeY, compute.maxGroupSizeX]
                .map(|extent| extent.max(1) as usize),
            max_groups: [compute.maxGroupCountZ, compute.maxGroupCountY, compute.maxGroupCountX]
                .map(|count| most_groups(count) as usize),
            local_memory: compute.maxSharedLocalMemory as usize,
            // A driver for the CPU runs a whole work-group on one thread's stack.
            private_memory: if kind == DeviceKind::Cpu { 1 << 20 } else { usize::MAX },
            stack_memory: if kind == DeviceKind::Cpu {
                system::thread_stack() / 2
            } else {
                usize::MAX
            },
            max_argument_bytes: answers.module.maxArgumentsSize as usize,
            max_fill_pattern: 1 << widest.clamp(1, ALIGNMENT).ilog2(),
            compute_streams: COMPUTE_STREAMS,
            copy_streams: self.groups.len() - COMPUTE_STREAMS,
        }
    }

    /// Whether lists can be in order. Older drivers accept the flag, and ignore it.
    pub(crate) fn is_in_order(&self) -> bool {
        self.api >= ZE_API_VERSION_1_7
    }
}
