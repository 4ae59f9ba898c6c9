//! Finding the devices, and adopting a context of the user's.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, OnceLock};

use usm_emit::ptx::{self, Target};
use usm_runtime::deferred::OnDrop;
use usm_runtime::driver::{Discovery, Driver};
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, DeviceKind, ErrorKind, Info, Result, Sharing};

use crate::api::DRIVER;
use crate::context::{Context, Current};
use crate::sys::{self, Attribute, STUB_LIBRARY};
use crate::{Cuda, call, check, status};

/// Every NVIDIA GPU.
pub fn discover() -> Discovery {
    let attempt = |ordinal| {
        let mut device = 0;
        // SAFETY: the driver is initialised, and the result is valid to write.
        let opened =
            unsafe { call!(cuDeviceGet(&mut device, ordinal)) }.and_then(|()| open(device));
        opened.map_err(|error| format!("GPU {ordinal} cannot be used: {error}"))
    };
    Discovery::of(count_devices().map(|count| (0..count).map(attempt).collect()))
}

/// A device that works in a context of the user's. `release` is called once all that `usm` made in
/// the context has been destroyed.
///
/// # Safety
///
/// The context is null, or stays valid until `release` is called.
pub unsafe fn adopt(
    context: *mut c_void,
    release: impl FnOnce() + Send + 'static,
) -> Result<Arc<dyn Driver>> {
    let adopt = || {
        if context.is_null() {
            return Err(ErrorKind::InvalidArgument.because("it is null"));
        }
        count_devices().map_err(|reason| ErrorKind::NoDevice.because(reason))?;
        let mut device = 0;
        // SAFETY: the caller's promise, and the result is valid to write.
        let (cuda, context) = unsafe {
            let _current = Current::new(context.cast())?;
            call!(cuCtxGetDevice(&mut device))?;
            let cuda = open(device)?;
            let context = Context::new(context.cast(), false, cuda.info.streams())?;
            (cuda, context)
        };
        *context.release.lock() = Some(OnDrop::new(release));
        Ok(Arc::new(Cuda { context: context.into(), ..cuda }) as _)
    };
    adopt().map_err(|error| error.kind().because(format!("cannot adopt a CUDA context: {error}")))
}

fn count_devices() -> Result<i32, String> {
    DRIVER.as_ref()?;
    // SAFETY: it has no precondition.
    let status = unsafe { status!(cuInit(0)) };
    if status == STUB_LIBRARY {
        return Err(
            "the library that was loaded as the NVIDIA driver's is the CUDA toolkit's stub \
                    (error 34); take the folder `stubs` off the library path"
                .into(),
        );
    }
    let mut count = 0;
    // SAFETY: the driver is initialised, and the result is valid to write.
    let counted =
        check(status, "cuInit").and_then(|()| unsafe { call!(cuDeviceGetCount(&mut count)) });
    counted.map_err(|error| error.to_string())?;
    if count == 0 { Err("the NVIDIA driver has no device".into()) } else { Ok(count) }
}

fn open(device: sys::CUdevice) -> Result<Cuda> {
    let (mut version, mut memory, mut name) = (0, 0, [0u8; 256]);
    // SAFETY: the driver is initialised, and the results are valid to write.
    unsafe {
        call!(cuDriverGetVersion(&mut version))?;
        call!(cuDeviceTotalMem_v2(&mut memory, device))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
    }
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: as above.
        unsafe { call!(cuDeviceGetAttribute(&mut value, which, device)) }.map(|()| value as usize)
    };
    let extents = |which: [Attribute; 3]| {
        Ok::<_, usm_runtime::Error>([
            attribute(which[0])?,
            attribute(which[1])?,
            attribute(which[2])?,
        ])
    };

    let capability = 10 * attribute(Attribute::ComputeCapabilityMajor)?
        + attribute(Attribute::ComputeCapabilityMinor)?;
    let version @ [major, minor] = [version as usize / 1000, version as usize % 1000 / 10];
    let is_unified = attribute(Attribute::UnifiedAddressing)? != 0;
    let Some(target) = Target::new(capability, version).filter(|_| is_unified) else {
        return Err(ErrorKind::Unsupported
            .because("it needs compute capability 6.0 and unified addressing"));
    };
    let info = Info {
        backend: "cuda",
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        driver: format!("CUDA {major}.{minor}"),
        kind: DeviceKind::Gpu,
        compute_units: attribute(Attribute::MultiprocessorCount)?,
        memory,
        max_allocation: memory,
        alignment: 256,
        sharing: Sharing::Discrete,
        is_integrated: attribute(Attribute::Integrated)? != 0,
        has_context_memory: false,
        memory_mode: "device and pinned memory",
        details: Vec::new(),
        host_atomics: attribute(Attribute::HostNativeAtomicSupported)? != 0,
        has_addresses: true,
        indirect_access_uses_all: false,
        runs_rust: false,
        features: ptx::FEATURES,
        max_group_size: attribute(Attribute::MaxThreadsPerBlock)?,
        max_group_extent: extents([
            Attribute::MaxBlockDimZ,
            Attribute::MaxBlockDimY,
            Attribute::MaxBlockDimX,
        ])?,
        max_groups: extents([
            Attribute::MaxGridDimZ,
            Attribute::MaxGridDimY,
            Attribute::MaxGridDimX,
        ])?,
        local_memory: attribute(Attribute::MaxSharedMemoryPerBlock)?
            .max(attribute(Attribute::MaxSharedMemoryPerBlockOptin)?),
        private_memory: usize::MAX,
        stack_memory: usize::MAX,
        max_argument_bytes: 4096,
        max_fill_pattern: 4,
        compute_streams: 4,
        copy_streams: 2,
    };
    Ok(Cuda {
        info,
        device,
        capability,
        version,
        target,
        nvrtc: OnceLock::new(),
        context: OnceLock::new(),
        opening: Mutex::default(),
    })
}
