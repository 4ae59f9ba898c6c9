//! Finding devices, and opening those that can be used.

use std::ffi::c_void;
use std::sync::Arc;

use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_FP_INF_NAN, CL_FP_ROUND_TO_NEAREST, Device};
use opencl3::error_codes::{ClError, DLOPEN_FUNCTION_NOT_AVAILABLE, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};
use usm_emit::Options;
use usm_runtime::driver::{Discovery, Driver};
use usm_runtime::{Because, ErrorKind};

use crate::abilities::Abilities;
use crate::context::Context;
use crate::language::{Language, spirv_versions};
use crate::mode::{Mode, VARIABLE};
use crate::stream::Stream;
use crate::{OpenCl, failed, info, memory};

/// What the loader returns when no driver is installed.
const PLATFORM_NOT_FOUND: i32 = -1001;

/// Every usable OpenCL device, in its best memory mode or the one that `USM_OPENCL_MEMORY` names.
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
    // The name says which modes are safe, and which faults have to be worked round.
    let driver = match platform.name() {
        Ok(name) => name,
        Err(error) => return vec![Err(format!("an OpenCL driver cannot say its name: {error}"))],
    };
    let attempt = |device: Device| {
        let name = device.name().unwrap_or_else(|_| "a device".into());
        match open(&driver, device, None, || Context::new(device.id())) {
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

/// A device in a context of the user's, in the memory mode of that name, or else in its usual one.
///
/// # Safety
///
/// Each handle is valid, or null.
pub unsafe fn adopt(
    context: *mut c_void,
    device: *mut c_void,
    mode: Option<&str>,
) -> usm_runtime::Result<Arc<dyn Driver>> {
    let refuse = |kind: ErrorKind, problem: &str| {
        kind.because(format!("cannot adopt an OpenCL context: {problem}"))
    };
    if context.is_null() || device.is_null() {
        return Err(refuse(ErrorKind::InvalidArgument, "a handle is null"));
    }
    let members = cl3::context::get_context_info(context, cl3::context::CL_CONTEXT_DEVICES);
    if !Vec::<isize>::from(members.map_err(failed("clGetContextInfo"))?)
        .contains(&(device as isize))
    {
        return Err(refuse(ErrorKind::InvalidArgument, "the device is not one of its own"));
    }
    // SAFETY: the caller's promise, and the test above.
    let retained = move || unsafe { Context::retain(context, device) };
    let device = Device::new(device);
    let driver = device.platform().and_then(|platform| Platform::new(platform).name());
    match driver.and_then(|driver| open(&driver, device, mode, retained)) {
        Ok(Ok(opened)) => Ok(Arc::new(opened)),
        Ok(Err(lack)) => Err(refuse(ErrorKind::Unsupported, &format!("the device {lack}"))),
        Err(error) => Err(refuse(ErrorKind::Driver, &format!("the driver returned {error}"))),
    }
}

/// The major version of the device's driver, if its version starts with a number.
fn major_version(device: &Device) -> Result<Option<u32>, ClError> {
    Ok(device.driver_version()?.split('.').next().and_then(|major| major.parse().ok()))
}

/// What keeps a device from being used in any mode, if anything.
fn lack(device: &Device, abilities: &Abilities) -> Result<Option<&'static str>, ClError> {
    let floats = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    let requirements = [
        (abilities.version >= (1, 2), "is older than OpenCL 1.2"),
        (
            !abilities.is_llvmpipe() || major_version(device)?.is_some_and(|major| major >= 25),
            "is left out: before Mesa 25, it may end a loop after 65,535 rounds and carry on with \
             wrong values; update Mesa, or use the device `host`",
        ),
        (
            device.available()? && device.compiler_available()?,
            "is not available, or has no compiler",
        ),
        (device.address_bits()? == 64, "has no 64-bit addresses"),
        (
            device.profile()? == "FULL_PROFILE" || abilities.has("cles_khr_int64"),
            "has no 64-bit integers",
        ),
        (device.single_fp_config()? & floats == floats, "has no IEEE rounding or infinities"),
        (
            device.endian_little()? == cfg!(target_endian = "little"),
            "has another byte order than the host",
        ),
    ];
    Ok(requirements.into_iter().find_map(|(met, lack)| (!met).then_some(lack)))
}

/// The device, or why it is left out.
fn open(
    driver: &str,
    device: Device,
    mode: Option<&str>,
    context: impl FnOnce() -> Result<Context, ClError>,
) -> Result<Result<OpenCl, String>, ClError> {
    let abilities = Abilities::of(driver, &device)?;
    if let Some(lack) = lack(&device, &abilities)? {
        return Ok(Err(lack.into()));
    }
    let wanted = std::env::var_os(VARIABLE).filter(|value| !value.is_empty());
    let mode = match Mode::choose(
        &abilities,
        mode.or(wanted.as_ref().map(|v| v.to_string_lossy()).as_deref()),
    ) {
        Ok(mode) => mode,
        Err(reason) => return Ok(Err(reason)),
    };

    let language = match Language::choose(&device, &abilities) {
        Ok(language) => language,
        Err(reason) => return Ok(Err(reason)),
    };

    let mut info = info::describe(&device, &abilities, mode)?;
    info.details.push(("kernels", language.name().into()));
    let major = major_version(&device)?;
    let emitter = Options {
        offsets: mode.is_in_buffers(),
        atomic_guesses: abilities.is_oclgrind(),
        copy_loops: abilities.is_rusticl(),
        masked_bytes: abilities.is_rusticl(),
        nvidia: abilities.is_nvidia(),
        pinned_loads: abilities.is_pocl() && major.is_none_or(|major| major >= 7),
        scalar_rows: abilities.is_pocl() && major.is_none_or(|major| major < 7),
    };
    let context = Arc::new(context()?);
    Ok(Ok(OpenCl {
        streams: (0..info.streams()).map(|_| Stream::new(&context)).collect::<Result<_, _>>()?,
        memory: memory::open(&context, &abilities, mode)?,
        info,
        context,
        generation: Default::default(),
        last_uses: (mode.is_in_buffers() || mode == Mode::Coarse).then(Default::default),
        alone: abilities.is_oclgrind().then(Default::default),
        language,
        takes_spirv: !spirv_versions(&device, &abilities).is_empty(),
        emitter,
        newest_language: match abilities.version.0 {
            ..2 => "",
            2 => "-cl-std=CL2.0",
            _ => "-cl-std=CL3.0",
        },
    }))
}
