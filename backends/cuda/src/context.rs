//! A device's primary context, which other CUDA libraries in the process share.

use std::ops::Deref;
use std::ptr;

use cudarc::driver::sys::{CUcontext, CUdevice, CUevent};
use usm_runtime::Result;

use crate::lane::Lane;
use crate::{call, timer};

/// It is never released: devices last as long as the process.
pub(crate) struct Context {
    handle: CUcontext,
    pub(crate) lanes: Vec<Lane>,
    /// The moment from which all lanes tell the time.
    pub(crate) origin: CUevent,
}

// SAFETY: the driver's contexts, streams and events may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

/// Proof that a context is current on this thread.
pub(crate) struct Entered<'a> {
    context: &'a Context,
    /// Another context that was current, and is to be again.
    displaced: CUcontext,
}

impl Context {
    pub(crate) fn new(device: CUdevice, lanes: usize) -> Result<Self> {
        let mut context =
            Self { handle: ptr::null_mut(), lanes: Vec::new(), origin: ptr::null_mut() };
        // SAFETY: the driver gave out this device, and the result is valid to write.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context.handle, device)) }?;
        let entered = context.enter()?;
        let lanes = (0..lanes).map(|_| Lane::new(&entered)).collect::<Result<Vec<_>>>()?;
        let origin = timer::origin(lanes[0].stream)?;
        drop(entered);
        Ok(Self { lanes, origin, ..context })
    }

    pub(crate) fn enter(&self) -> Result<Entered<'_>> {
        let mut current = ptr::null_mut();
        // SAFETY: the result is valid to write, and the context is retained.
        unsafe {
            call!(cuCtxGetCurrent(&mut current))?;
            if current == self.handle {
                current = ptr::null_mut();
            } else {
                call!(cuCtxSetCurrent(self.handle))?;
            }
        }
        Ok(Entered { context: self, displaced: current })
    }
}

impl Deref for Entered<'_> {
    type Target = Context;

    fn deref(&self) -> &Context {
        self.context
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        if !self.displaced.is_null() {
            // SAFETY: it was current a moment ago. If it has been destroyed, the call only fails.
            let _ = unsafe { call!(cuCtxSetCurrent(self.displaced)) };
        }
    }
}
