//! Calling the driver.
//!
//! `cudarc` gives each function's parameters, but is not called through. Its status is an enum, and
//! a newer driver may return a number that the enum lacks.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{mem, ptr};

use cudarc::driver::sys::{self, CUresult, CUstreamCaptureMode};
use usm_runtime::{Because, ErrorKind, Result};

pub(crate) const SUCCESS: u32 = CUresult::CUDA_SUCCESS as u32;
pub(crate) const INVALID_VALUE: u32 = CUresult::CUDA_ERROR_INVALID_VALUE as u32;
pub(crate) const NOT_FOUND: u32 = CUresult::CUDA_ERROR_NOT_FOUND as u32;
pub(crate) const NOT_READY: u32 = CUresult::CUDA_ERROR_NOT_READY as u32;
const OUT_OF_MEMORY: u32 = CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;

/// The type of one of `cudarc`'s functions.
pub(crate) trait Binding {
    /// The type of the driver's own.
    type Raw;
}

macro_rules! bindings {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> Binding for unsafe fn($first, $($rest),*) -> CUresult {
            type Raw = unsafe extern "C" fn($first, $($rest),*) -> u32;
        }
        bindings!($($rest)*);
    };
}

bindings!(A B C D E F G H I J K);

/// The driver's function of that name, whose address is kept in `cache`.
///
/// # Safety
///
/// The driver's library is present, and the binding is that function's.
#[inline]
pub(crate) unsafe fn find<B: Binding>(
    _: B,
    name: &str,
    cache: &AtomicPtr<c_void>,
) -> Option<B::Raw> {
    let mut address = cache.load(Ordering::Acquire);
    // SAFETY: the caller's promise. The library is never unloaded, and `Raw` is a function pointer.
    unsafe {
        if address.is_null() {
            address = *sys::culib().get::<*mut c_void>(name.as_bytes()).ok()?;
            cache.store(address, Ordering::Release);
        }
        (!address.is_null()).then(|| mem::transmute_copy(&address))
    }
}

/// Calls the driver, and gives its status as a number.
macro_rules! status {
    (@infer $argument:expr) => { _ };
    ($function:ident($($argument:expr),* $(,)?)) => {{
        static ADDRESS: std::sync::atomic::AtomicPtr<std::ffi::c_void> =
            std::sync::atomic::AtomicPtr::new(std::ptr::null_mut());
        let binding: unsafe fn($($crate::api::status!(@infer $argument)),*) -> _ =
            cudarc::driver::sys::$function;
        match $crate::api::find(binding, stringify!($function), &ADDRESS) {
            Some(function) => function($($argument),*),
            None => $crate::api::NOT_FOUND,
        }
    }};
}

/// Calls the driver, and turns its status into a `Result` that names the call.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::api::check($crate::api::status!($function($($argument),*)), stringify!($function))
    };
}

pub(crate) use {call, status};

#[inline]
pub(crate) fn check(status: u32, call: &str) -> Result<()> {
    let kind = match status {
        SUCCESS => return Ok(()),
        OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        _ => ErrorKind::Driver,
    };
    let name = name_of(status).unwrap_or_else(|| format!("the status {status}"));
    Err(kind.because(format!("{call} returned {name}")))
}

#[cold]
fn name_of(status: u32) -> Option<String> {
    type Function = unsafe extern "C" fn(u32, *mut *const std::ffi::c_char) -> u32;
    let mut name = ptr::null();
    // SAFETY: a status came from the library, so it is present. This is the function's type, and it
    // gives a static string or null.
    unsafe {
        sys::culib().get::<Function>(b"cuGetErrorName").ok()?(status, &mut name);
        (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into())
    }
}

/// While this lives, a stream that another library is capturing forbids this thread nothing.
///
/// By default such a capture fails every thread's queries, waits, allocations and frees, and is
/// spoilt by them.
pub(crate) struct Relaxed(CUstreamCaptureMode);

impl Relaxed {
    pub(crate) fn new() -> Self {
        let mut guard = Self(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED);
        guard.exchange();
        guard
    }

    fn exchange(&mut self) {
        // SAFETY: only code that has found the driver makes one, and the mode is valid to write.
        unsafe { status!(cuThreadExchangeStreamCaptureMode(&mut self.0)) };
    }
}

impl Drop for Relaxed {
    fn drop(&mut self) {
        self.exchange();
    }
}
