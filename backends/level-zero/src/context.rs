//! A context with one device, so that the loss of one leaves the others usable.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use level_zero_sys::{_ze_context_handle_t, ze_context_handle_t, ze_device_handle_t};
use usm_runtime::Result;

use crate::api::{Handle, call, structure};
use crate::properties::Properties;

/// Everything that is made in it holds it, but for allocations, which are counted.
pub(crate) struct Context {
    handle: Handle<_ze_context_handle_t>,
    pub(crate) properties: Arc<Properties>,
    pub(crate) allocations: AtomicUsize,
}

impl Context {
    pub(crate) fn new(properties: &Arc<Properties>) -> Result<Arc<Self>> {
        let description = structure!(ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
        // SAFETY: the loader gave out the driver, and the result is valid to write.
        let handle = Handle::from(|handle| unsafe {
            call!(zeContextCreate(properties.driver.0, &description, handle))
        })?;
        Ok(Arc::new(Self { handle, properties: properties.clone(), allocations: 0.into() }))
    }

    pub(crate) fn handle(&self) -> ze_context_handle_t {
        self.handle.0
    }

    pub(crate) fn device(&self) -> ze_device_handle_t {
        self.properties.device.0
    }

    /// Fails if the device has been lost. Intel's driver reports a hang only for the device.
    pub(crate) fn check(&self) -> Result<()> {
        // SAFETY: the context is alive, and devices are never destroyed.
        unsafe {
            call!(zeDeviceGetStatus(self.device()))?;
            call!(zeContextGetStatus(self.handle()))
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.allocations.load(Ordering::Acquire) == 0 {
            // SAFETY: nothing that was made in it is left.
            let _ = unsafe { call!(zeContextDestroy(self.handle())) };
        }
    }
}
