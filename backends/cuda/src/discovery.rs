//! Finding the libraries and the devices.
//!
//! `cudarc` panics on a missing library, so that is looked for before any call.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUdevice_attribute};
use usm_kernel::ir::Features;
use usm_runtime::deferred::OnDrop;
use usm_runtime::driver::{Discovery, Driver};
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, DeviceKind, ErrorKind, Info, Result, Sharing};

use crate::context::{Context, Current};
use crate::{Compiler, Cuda, call};

/// Every function of the driver that this crate calls.
const FUNCTIONS: &str = "cuInit cuDriverGetVersion cuDeviceGetCount cuDeviceGet cuDeviceGetName \
    cuDeviceGetAttribute cuDeviceTotalMem_v2 cuDevicePrimaryCtxRetain cuCtxGetCurrent \
    cuCtxSetCurrent cuStreamSynchronize \
    cuMemAlloc_v2 cuMemFree_v2 cuMemHostAlloc cuMemFreeHost cuMemcpyHtoDAsync_v2 \
    cuMemcpyDtoHAsync_v2 cuMemcpyDtoDAsync_v2 cuMemsetD8Async cuMemsetD16Async cuMemsetD32Async \
    cuStreamCreate cuStreamWaitEvent cuEventCreate cuEventRecord cuEventQuery cuEventSynchronize \
    cuModuleLoadDataEx cuModuleGetFunction cuLaunchKernel cuStreamDestroy_v2 \
    cuStreamBeginCapture_v2 cuStreamEndCapture cuGraphInstantiateWithFlags cuGraphDestroy \
    cuGraphExecDestroy cuGraphLaunch cuEventElapsedTime cuEventDestroy_v2 cuModuleUnload \
    cuCtxGetDevice cuThreadExchangeStreamCaptureMode cuMemHostGetDevicePointer_v2";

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

/// The device of a context of the user's. `release` is called once nothing of ours is left in that.
///
/// # Safety
///
/// The context is null, or stays valid until then.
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
            let context = Context::new(context.cast(), false, cuda.info.lanes())?;
            (cuda, context)
        };
        *context.release.lock() = Some(OnDrop::new(release));
        Ok(Arc::new(Cuda { context: context.into(), ..cuda }) as _)
    };
    adopt().map_err(|error| error.kind().because(format!("cannot adopt a CUDA context: {error}")))
}

fn count_devices() -> Result<i32, String> {
    // SAFETY: NVIDIA's library is safe to load, and the symbols are only looked up.
    let missing = unsafe {
        if !sys::is_culib_present() {
            return Err("the NVIDIA driver's library cannot be loaded".into());
        }
        FUNCTIONS
            .split_whitespace()
            .find(|name| sys::culib().get::<*const ()>(name.as_bytes()).is_err())
    };
    if let Some(name) = missing {
        return Err(format!("the NVIDIA driver's library lacks {name}; update the driver"));
    }
    let mut count = 0;
    // SAFETY: the functions exist, and the result is valid to write.
    unsafe { call!(cuInit(0)).and_then(|()| call!(cuDeviceGetCount(&mut count))) }
        .map_err(|error| error.to_string())?;
    if count == 0 { Err("the NVIDIA driver has no device".into()) } else { Ok(count) }
}

fn open(device: sys::CUdevice) -> Result<Cuda> {
    use CUdevice_attribute::*;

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
    let extents = |which: [CUdevice_attribute; 3]| {
        Ok::<_, usm_runtime::Error>([
            attribute(which[0])?,
            attribute(which[1])?,
            attribute(which[2])?,
        ])
    };

    let capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
        + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    if capability < 60 || attribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING)? == 0 {
        return Err(ErrorKind::Unsupported
            .because("it needs compute capability 6.0 and unified addressing"));
    }
    let compiler = Compiler::new(capability as i32, [version / 1000, version % 1000 / 10])?;
    let info = Info {
        backend: "cuda",
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        driver: format!("CUDA {}.{}, {}", version / 1000, version % 1000 / 10, compiler.version()),
        kind: DeviceKind::Gpu,
        compute_units: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        memory,
        max_allocation: memory,
        alignment: 256,
        sharing: Sharing::Discrete,
        memory_mode: "device and pinned memory",
        details: Vec::new(),
        host_atomics: attribute(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED)? != 0,
        has_addresses: true,
        blanket_indirect: false,
        runs_rust: false,
        features: Features {
            lanes: attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
            ..Compiler::FEATURES
        },
        max_group_size: attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        max_group_extent: extents([
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
        ])?,
        max_groups: extents([
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
        ])?,
        local_memory: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
        private_memory: usize::MAX,
        max_argument_bytes: 4096,
        max_fill_pattern: 4,
        compute_lanes: 4,
        copy_lanes: 2,
    };
    Ok(Cuda { info, device, compiler, context: OnceLock::new(), opening: Mutex::default() })
}
