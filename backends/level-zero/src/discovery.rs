//! Finding the drivers and their devices.

use std::ptr;

use level_zero_sys::{ze_device_handle_t, ze_driver_handle_t};
use usm_runtime::Result;
use usm_runtime::driver::Discovery;

use crate::LevelZero;
use crate::api::{call, list, loader, structure};
use crate::properties::Properties;

/// Every usable Level Zero device.
pub fn discover() -> Discovery {
    Discovery::of(drivers().map(|drivers| drivers.into_iter().flat_map(devices).collect()))
}

/// Old loaders have only `zeInit`, and new ones find old drivers only through that.
fn drivers() -> Result<Vec<ze_driver_handle_t>, String> {
    if loader().map_err(|error| error.to_string())?.zeInit.is_err() {
        return Err("the Level Zero loader's library lacks zeInit".into());
    }
    let modern = list(ptr::null_mut(), |count, drivers| {
        let mut every_type = structure!(
            ze_init_driver_type_desc_t,
            ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
            flags: u32::MAX,
        );
        // SAFETY: `list` gives room for as many results as it says.
        unsafe { call!(zeInitDrivers(count, drivers, &mut every_type)) }
    });
    let found = modern.ok().filter(|drivers| !drivers.is_empty()).map(Ok).unwrap_or_else(|| {
        // SAFETY: as above.
        list(ptr::null_mut(), |count, drivers| unsafe {
            call!(zeInit(0)).and_then(|()| call!(zeDriverGet(count, drivers)))
        })
    });
    match found {
        Ok(drivers) if !drivers.is_empty() => Ok(drivers),
        Ok(_) => Err("the Level Zero loader found no driver".into()),
        Err(error) => Err(format!("the Level Zero loader found no driver with a device: {error}")),
    }
}

fn devices(driver: ze_driver_handle_t) -> Vec<Result<LevelZero, String>> {
    // SAFETY: the loader gave out the driver, and `list` gives room for as many results as it says.
    match list(ptr::null_mut(), |count, all| unsafe { call!(zeDeviceGet(driver, count, all)) }) {
        Ok(all) if all.is_empty() => vec![Err("a Level Zero driver has no device".into())],
        Ok(all) => all.into_iter().map(|device| open(driver, device)).collect(),
        Err(error) => vec![Err(format!("a Level Zero driver cannot list its devices: {error}"))],
    }
}

fn open(driver: ze_driver_handle_t, device: ze_device_handle_t) -> Result<LevelZero, String> {
    // SAFETY: the device is that driver's.
    let (properties, info) = unsafe { Properties::query(driver, device) }
        .map_err(|error| format!("a Level Zero device cannot be used: {error}"))?;
    Ok(LevelZero::new(properties, info))
}
