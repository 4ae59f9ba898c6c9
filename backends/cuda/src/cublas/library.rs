//! Finding cuBLAS's library, and the little of it that is used.

use std::ffi::{c_int, c_longlong, c_void};

use crate::api::{load_from_toolkit, toolkit_paths};
use crate::sys::CUstream;

pub(super) type RawHandle = *mut c_void;

/// `cublasMath_t`. It has no TF32, and sums in the type of the computation throughout.
pub(super) const DISALLOW_REDUCED_PRECISION_REDUCTION: u32 = 16;

/// `cublasGemmAlgo_t`.
pub(super) const GEMM_DEFAULT: c_int = -1;

/// `cublasComputeType_t`.
pub(super) const COMPUTE_32F: u32 = 68;
pub(super) const COMPUTE_32F_PEDANTIC: u32 = 69;
pub(super) const COMPUTE_64F: u32 = 70;

/// `cudaDataType_t`.
pub(super) const R_32F: u32 = 0;
pub(super) const R_64F: u32 = 1;
pub(super) const R_16F: u32 = 2;
pub(super) const R_16BF: u32 = 14;

/// `cublasGemmStridedBatchedEx`. Each matrix is an address, a type, a leading dimension and a stride.
#[rustfmt::skip]
type Gemm = unsafe extern "C" fn(
    RawHandle, u32, u32, c_int, c_int, c_int,
    *const c_void,
    *const c_void, u32, c_int, c_longlong,
    *const c_void, u32, c_int, c_longlong,
    *const c_void,
    *mut c_void, u32, c_int, c_longlong,
    c_int, u32, c_int,
) -> u32;

/// Each returns a status.
#[derive(Clone, Copy)]
pub(super) struct Cublas {
    pub(super) create: unsafe extern "C" fn(*mut RawHandle) -> u32,
    pub(super) destroy: unsafe extern "C" fn(RawHandle) -> u32,
    pub(super) set_math_mode: unsafe extern "C" fn(RawHandle, u32) -> u32,
    pub(super) set_stream: unsafe extern "C" fn(RawHandle, CUstream) -> u32,
    pub(super) gemm: Gemm,
}

impl Cublas {
    /// Those that are installed and whole, from the major version `newest` down.
    pub(super) fn installed(newest: i32) -> impl Iterator<Item = Self> {
        let file = |major| match cfg!(windows) {
            true => format!("cublas64_{major}.dll"),
            false => format!("libcublas.so.{major}"),
        };
        toolkit_paths((11..=newest).rev().map(file)).into_iter().filter_map(|path| {
            let library = load_from_toolkit(&path)?;
            // SAFETY: each function has the type that `cublas_api.h` gives it.
            unsafe {
                Some(Self {
                    create: *library.get("cublasCreate_v2").ok()?,
                    destroy: *library.get("cublasDestroy_v2").ok()?,
                    set_math_mode: *library.get("cublasSetMathMode").ok()?,
                    set_stream: *library.get("cublasSetStream_v2").ok()?,
                    gemm: *library.get("cublasGemmStridedBatchedEx").ok()?,
                })
            }
        })
    }
}
