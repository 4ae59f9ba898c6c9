//! Starting, and the driver's own properties.

use std::sync::atomic::{AtomicBool, Ordering};

use level_zero_sys::*;

use crate::abi::{Many, One, at_most, name};
use crate::limits::limits;
use crate::report::{call, require};
use crate::settings::SETTINGS;
use crate::state::Id;

static IS_STARTED: AtomicBool = AtomicBool::new(false);

/// Whether the driver offers `ze_kernel_max_group_size_properties_ext_t`.
pub(crate) fn has_max_group_size() -> bool {
    SETTINGS.api >= ZE_API_VERSION_1_7
}

// The driver stands in for a GPU's, so it answers those who ask for one.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeInit(flags: ze_init_flags_t) -> ze_result_t {
    call("zeInit", || {
        at_most("flags", flags, 0x3);
        if flags == ZE_INIT_FLAG_VPU_ONLY {
            return Err(ZE_RESULT_ERROR_UNINITIALIZED);
        }
        IS_STARTED.store(true, Ordering::Relaxed);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeInitDrivers(
    count: One<u32>,
    drivers: Many<Id>,
    description: One<ze_init_driver_type_desc_t>,
) -> ze_result_t {
    call("zeInitDrivers", || {
        let flags = description.checked().flags;
        require!(flags != 0, "no type of driver is asked for");
        if SETTINGS.api < ZE_API_VERSION_1_10 {
            return Err(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
        }
        IS_STARTED.store(true, Ordering::Relaxed);
        let is_wanted = flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU != 0;
        drivers.list(&count, is_wanted.then_some(Id::DRIVER).as_slice(), One::write);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDriverGet(count: One<u32>, drivers: Many<Id>) -> ze_result_t {
    call("zeDriverGet", || {
        if !IS_STARTED.load(Ordering::Relaxed) {
            return Err(ZE_RESULT_ERROR_UNINITIALIZED);
        }
        drivers.list(&count, &[Id::DRIVER], One::write);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDriverGetApiVersion(
    driver: Id,
    version: One<ze_api_version_t>,
) -> ze_result_t {
    call("zeDriverGetApiVersion", || {
        driver.require_driver();
        version.write(SETTINGS.api);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDriverGetProperties(
    driver: Id,
    properties: One<ze_driver_properties_t>,
) -> ze_result_t {
    call("zeDriverGetProperties", || {
        driver.require_driver();
        properties.answer(ze_driver_properties_t {
            uuid: ze_driver_uuid_t { id: limits().uuid("driver") },
            driverVersion: 1,
            ..Default::default()
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeDriverGetExtensionProperties(
    driver: Id,
    count: One<u32>,
    extensions: Many<ze_driver_extension_properties_t>,
) -> ze_result_t {
    call("zeDriverGetExtensionProperties", || {
        driver.require_driver();
        let mut offered = vec![ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME];
        offered
            .extend(has_max_group_size().then_some(ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME));
        let describe = |text: &std::ffi::CStr| ze_driver_extension_properties_t {
            name: name(text.to_bytes()),
            version: 1 << 16,
        };
        extensions.list(&count, &Vec::from_iter(offered.into_iter().map(describe)), One::write);
        Ok(())
    })
}
