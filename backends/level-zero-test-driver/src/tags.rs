//! The `stype` of each structure.

use std::ffi::c_void;

use level_zero_sys::*;

use crate::report::require;

/// A structure that starts with `stype` and `pNext`.
pub(crate) trait Tagged {
    const TAGS: &[ze_structure_type_t];

    fn head(&self) -> (ze_structure_type_t, *const c_void);

    fn check(&self) {
        let (tag, name) = (self.head().0, std::any::type_name::<Self>().rsplit("::_").next());
        require!(Self::TAGS.contains(&tag), "the stype of a {} is {tag:#x}", name.unwrap_or("?"));
    }
}

macro_rules! tagged {
    ($($ty:ty: $($tag:ident)|+,)*) => {$(
        impl Tagged for $ty {
            const TAGS: &[ze_structure_type_t] = &[$($tag),+];

            fn head(&self) -> (ze_structure_type_t, *const c_void) {
                (self.stype, self.pNext)
            }
        }
    )*};
}

tagged! {
    ze_init_driver_type_desc_t: ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
    ze_driver_properties_t: ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES,
    ze_device_properties_t:
        ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES | ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
    ze_device_compute_properties_t: ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES,
    ze_device_module_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
    ze_command_queue_group_properties_t: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
    ze_device_memory_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES,
    ze_device_memory_access_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES,
    ze_context_desc_t: ZE_STRUCTURE_TYPE_CONTEXT_DESC,
    ze_command_queue_desc_t: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
    ze_event_pool_desc_t: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
    ze_event_desc_t: ZE_STRUCTURE_TYPE_EVENT_DESC,
    ze_device_mem_alloc_desc_t: ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
    ze_host_mem_alloc_desc_t: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
    ze_relaxed_allocation_limits_exp_desc_t: ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
    ze_module_desc_t: ZE_STRUCTURE_TYPE_MODULE_DESC,
    ze_kernel_desc_t: ZE_STRUCTURE_TYPE_KERNEL_DESC,
    ze_kernel_properties_t: ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
    ze_kernel_max_group_size_properties_ext_t:
        ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES,
}
