//! The extension's entry points, which belong to a platform and not to the loader.

use std::ffi::{CStr, c_void};
use std::ptr;

use cl3::ext::{
    clDeviceMemAllocINTEL_t, clEnqueueMemFillINTEL_t, clEnqueueMemcpyINTEL_t,
    clEnqueueMigrateMemINTEL_t, clHostMemAllocINTEL_t, clMemFreeINTEL_t,
    clSetKernelArgMemPointerINTEL_t, clSharedMemAllocINTEL_t,
};
use opencl3::error_codes::{ClError, DLOPEN_FUNCTION_NOT_AVAILABLE};
use opencl3::event::Event;
use opencl3::types::{cl_event, cl_platform_id};
use usm_runtime::Result;

use crate::failed;

/// The function inside one of the bindings' `Option`s.
type Present<T> = <T as IntoIterator>::Item;

pub(super) struct Functions {
    pub(super) host_alloc: Present<clHostMemAllocINTEL_t>,
    pub(super) device_alloc: Present<clDeviceMemAllocINTEL_t>,
    pub(super) shared_alloc: Present<clSharedMemAllocINTEL_t>,
    pub(super) free: Present<clMemFreeINTEL_t>,
    pub(super) set_argument: Present<clSetKernelArgMemPointerINTEL_t>,
    pub(super) copy: Present<clEnqueueMemcpyINTEL_t>,
    pub(super) fill: Present<clEnqueueMemFillINTEL_t>,
    pub(super) migrate: clEnqueueMigrateMemINTEL_t,
}

impl Functions {
    pub(super) fn of(platform: cl_platform_id) -> Result<Self, ClError> {
        // SAFETY: each field has the type of the function that it is given.
        unsafe {
            Ok(Self {
                host_alloc: find(platform, c"clHostMemAllocINTEL")?,
                device_alloc: find(platform, c"clDeviceMemAllocINTEL")?,
                shared_alloc: find(platform, c"clSharedMemAllocINTEL")?,
                free: find(platform, c"clMemFreeINTEL")?,
                set_argument: find(platform, c"clSetKernelArgMemPointerINTEL")?,
                copy: find(platform, c"clEnqueueMemcpyINTEL")?,
                fill: find(platform, c"clEnqueueMemFillINTEL")?,
                migrate: find(platform, c"clEnqueueMigrateMemINTEL").ok(),
            })
        }
    }
}

/// # Safety
///
/// `F` is the type of a pointer to the function of this name.
unsafe fn find<F>(platform: cl_platform_id, name: &CStr) -> Result<F, ClError> {
    const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
    let loader = cl3::load_library().as_ref().ok();
    let address = loader
        .and_then(|loader| loader.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()))
        .filter(|address| !address.is_null())
        .ok_or(ClError(DLOPEN_FUNCTION_NOT_AVAILABLE))?;
    // SAFETY: the caller's promise, and the address is not null.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}

pub(super) fn checked(call: &'static str, code: i32) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(failed(call)(code)) }
}

/// Makes a call that writes an event.
pub(super) fn enqueued(
    call: &'static str,
    make: impl FnOnce(*mut cl_event) -> i32,
) -> Result<Event> {
    let mut event = ptr::null_mut();
    checked(call, make(&mut event))?;
    // A driver that ignores a hint may report success, and yet make no event.
    if event.is_null() {
        return Err(failed(call)(opencl3::error_codes::CL_INVALID_EVENT));
    }
    Ok(Event::new(event))
}
