//! The types, numbers and functions of the driver that this crate uses, under NVIDIA's names.
//!
//! They are declared here so that a user's own bindings, with any features, can sit beside them.

#![allow(non_camel_case_types, non_snake_case, reason = "the names are NVIDIA's")]

use std::ffi::{c_char, c_void};

use libloading::Library;

macro_rules! handles {
    ($($name:ident $target:ident),*) => {$(
        pub(crate) enum $target {}
        pub(crate) type $name = *mut $target;
    )*};
}

handles!(CUcontext CUctx_st, CUevent CUevent_st, CUfunction CUfunc_st, CUgraph CUgraph_st);
handles!(CUgraphExec CUgraphExec_st, CUmodule CUmod_st, CUstream CUstream_st);

pub(crate) type CUdevice = i32;

pub(crate) const SUCCESS: u32 = 0;
pub(crate) const INVALID_VALUE: u32 = 1;
pub(crate) const OUT_OF_MEMORY: u32 = 2;
pub(crate) const STUB_LIBRARY: u32 = 34;
pub(crate) const NOT_FOUND: u32 = 500;
pub(crate) const NOT_READY: u32 = 600;

pub(crate) const CU_EVENT_DEFAULT: u32 = 0;
pub(crate) const CU_EVENT_DISABLE_TIMING: u32 = 2;
pub(crate) const CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: u32 = 1;
pub(crate) const CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
pub(crate) const CU_JIT_ERROR_LOG_BUFFER: u32 = 5;
pub(crate) const CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
pub(crate) const CU_MEMHOSTALLOC_PORTABLE: u32 = 1;
pub(crate) const CU_MEMHOSTALLOC_DEVICEMAP: u32 = 2;
pub(crate) const CU_MEMHOSTALLOC_WRITECOMBINED: u32 = 4;
pub(crate) const CU_STREAM_CAPTURE_MODE_RELAXED: u32 = 2;
pub(crate) const CU_STREAM_NON_BLOCKING: u32 = 1;

/// `CUdevice_attribute`.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum Attribute {
    MaxThreadsPerBlock = 1,
    MaxBlockDimX = 2,
    MaxBlockDimY = 3,
    MaxBlockDimZ = 4,
    MaxGridDimX = 5,
    MaxGridDimY = 6,
    MaxGridDimZ = 7,
    MaxSharedMemoryPerBlock = 8,
    MultiprocessorCount = 16,
    Integrated = 18,
    UnifiedAddressing = 41,
    ComputeCapabilityMajor = 75,
    ComputeCapabilityMinor = 76,
    HostNativeAtomicSupported = 86,
    MaxSharedMemoryPerBlockOptin = 97,
}

macro_rules! functions {
    ($(fn $name:ident($($parameter:ty),*);)*) => {
        /// Each returns a status.
        pub(crate) struct Functions {
            $(pub(crate) $name: unsafe extern "C" fn($($parameter),*) -> u32,)*
            /// Drivers have it from CUDA 12.4.
            pub(crate) cuFuncGetParamInfo:
                Option<unsafe extern "C" fn(CUfunction, usize, *mut usize, *mut usize) -> u32>,
        }

        impl Functions {
            /// The error is the name of one that is missing.
            ///
            /// # Safety
            ///
            /// The library is NVIDIA's driver.
            pub(crate) unsafe fn of(library: &'static Library) -> Result<Self, &'static str> {
                // SAFETY: the caller's promise, and each has the type that `cuda.h` gives it.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($name)).map_err(|_| stringify!($name))?,)*
                        cuFuncGetParamInfo: library.get("cuFuncGetParamInfo").ok().map(|f| *f),
                    })
                }
            }
        }
    };
}

functions! {
    fn cuInit(u32);
    fn cuGetErrorName(u32, *mut *const c_char);
    fn cuDriverGetVersion(*mut i32);
    fn cuDeviceGetCount(*mut i32);
    fn cuDeviceGet(*mut CUdevice, i32);
    fn cuDeviceGetName(*mut c_char, i32, CUdevice);
    fn cuDeviceGetAttribute(*mut i32, Attribute, CUdevice);
    fn cuDeviceTotalMem_v2(*mut usize, CUdevice);
    fn cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    fn cuCtxGetCurrent(*mut CUcontext);
    fn cuCtxSetCurrent(CUcontext);
    fn cuCtxGetDevice(*mut CUdevice);

    fn cuMemAlloc_v2(*mut u64, usize);
    fn cuMemFree_v2(u64);
    fn cuMemHostAlloc(*mut *mut c_void, usize, u32);
    fn cuMemHostGetDevicePointer_v2(*mut u64, *mut c_void, u32);
    fn cuMemFreeHost(*mut c_void);
    fn cuMemcpyHtoDAsync_v2(u64, *mut c_void, usize, CUstream);
    fn cuMemcpyDtoHAsync_v2(*mut c_void, u64, usize, CUstream);
    fn cuMemcpyDtoDAsync_v2(u64, u64, usize, CUstream);
    fn cuMemsetD8Async(u64, u8, usize, CUstream);
    fn cuMemsetD16Async(u64, u16, usize, CUstream);
    fn cuMemsetD32Async(u64, u32, usize, CUstream);

    fn cuStreamCreate(*mut CUstream, u32);
    fn cuStreamDestroy_v2(CUstream);
    fn cuStreamSynchronize(CUstream);
    fn cuStreamWaitEvent(CUstream, CUevent, u32);
    fn cuEventCreate(*mut CUevent, u32);
    fn cuEventDestroy_v2(CUevent);
    fn cuEventRecord(CUevent, CUstream);
    fn cuEventQuery(CUevent);
    fn cuEventSynchronize(CUevent);
    fn cuEventElapsedTime(*mut f32, CUevent, CUevent);

    fn cuModuleLoadDataEx(*mut CUmodule, *const c_void, u32, *mut u32, *mut *mut c_void);
    fn cuModuleUnload(CUmodule);
    fn cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    fn cuFuncGetAttribute(*mut i32, u32, CUfunction);
    fn cuFuncSetAttribute(CUfunction, u32, i32);
    fn cuLaunchKernel(CUfunction, u32, u32, u32, u32, u32, u32, u32, CUstream, *mut *mut c_void, *mut *mut c_void);

    fn cuThreadExchangeStreamCaptureMode(*mut u32);
    fn cuStreamBeginCapture_v2(CUstream, u32);
    fn cuStreamEndCapture(CUstream, *mut CUgraph);
    fn cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, u64);
    fn cuGraphDestroy(CUgraph);
    fn cuGraphExecDestroy(CUgraphExec);
    fn cuGraphLaunch(CUgraphExec, CUstream);
}
