//! A context of the driver, and the one device of it that `usm` uses.

use std::ops::Deref;
use std::ptr;

use cl3::types::{cl_context, cl_device_id};
use opencl3::error_codes::ClError;

use crate::owned::Owned;

pub(crate) struct Context {
    /// It lists no devices, since `Owned` would leak that list.
    handle: Owned<opencl3::context::Context>,
    pub(crate) device: cl_device_id,
}

// SAFETY: any thread may use the id of a device, which never changes.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn new(device: cl_device_id) -> Result<Self, ClError> {
        let handle = cl3::context::create_context(&[device], ptr::null(), None, ptr::null_mut())?;
        Ok(Self::owning(handle, device))
    }

    /// Shares a context that the user has made.
    ///
    /// # Safety
    ///
    /// The context is valid, and has the device.
    pub(crate) unsafe fn retain(handle: cl_context, device: cl_device_id) -> Result<Self, ClError> {
        // SAFETY: the caller's promise.
        unsafe { cl3::context::retain_context(handle) }?;
        Ok(Self::owning(handle, device))
    }

    fn owning(handle: cl_context, device: cl_device_id) -> Self {
        Self { handle: Owned::new(opencl3::context::Context::new(handle, &[])), device }
    }
}

impl Deref for Context {
    type Target = opencl3::context::Context;

    fn deref(&self) -> &Self::Target {
        &self.handle
    }
}
