//! A context: a device's primary one, which other CUDA libraries in the process share, or the user's.

use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

use usm_runtime::Result;
use usm_runtime::deferred::{Deferred, OnDrop};
use usm_runtime::sync::Mutex;

use crate::stream::Stream;
use crate::sys::{CUcontext, CUdevice, CUevent};
use crate::{call, timer};

/// Each object that is made in a context holds one of these. Destroying the context's streams may
/// block, so the last drop is left to another thread.
pub(crate) type Shared = Arc<Deferred<Context>>;

/// A primary context is never released: its device lasts as long as the process.
pub(crate) struct Context {
    pub(crate) handle: CUcontext,
    is_primary: bool,
    pub(crate) streams: Vec<Stream>,
    /// The moment from which all streams tell the time.
    pub(crate) origin: CUevent,
    /// Tells the user that their context is no longer needed.
    pub(crate) release: Mutex<Option<OnDrop>>,
}

// SAFETY: the driver's contexts, streams and events may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

/// Makes a context current on this thread, until it is dropped.
pub(crate) struct Current {
    /// What was current before, and is to be again.
    displaced: Option<CUcontext>,
}

/// Proof that a context is current on this thread.
pub(crate) struct Entered<'a> {
    pub(crate) context: &'a Shared,
    pub(crate) current: Current,
}

impl Context {
    pub(crate) fn primary(device: CUdevice, streams: usize) -> Result<Shared> {
        let mut handle = ptr::null_mut();
        // SAFETY: the driver gave out this device, and the result is valid to write. The context
        // stays retained.
        unsafe {
            call!(cuDevicePrimaryCtxRetain(&mut handle, device))?;
            Self::new(handle, true, streams)
        }
    }

    /// # Safety
    ///
    /// The context outlives the result.
    pub(crate) unsafe fn new(
        handle: CUcontext,
        is_primary: bool,
        streams: usize,
    ) -> Result<Shared> {
        let mut context = Self {
            handle,
            is_primary,
            streams: Vec::new(),
            origin: ptr::null_mut(),
            release: Mutex::default(),
        };
        // SAFETY: the caller's promise.
        let current = unsafe { Current::new(handle) }?;
        for _ in 0..streams {
            context.streams.push(Stream::new(&current)?);
        }
        context.origin = timer::origin(context.streams[0].handle_for(true)?)?;
        Ok(Arc::new(Deferred::new(context)))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the user is told to release the context only afterwards.
        let Ok(_current) = (unsafe { Current::new(self.handle) }) else { return };
        for stream in self.streams.drain(..) {
            stream.destroy();
        }
        timer::destroy([self.origin]);
    }
}

impl Current {
    /// # Safety
    ///
    /// The context is alive.
    pub(crate) unsafe fn new(context: CUcontext) -> Result<Self> {
        let mut before = ptr::null_mut();
        // SAFETY: the caller's promise, and the result is valid to write.
        unsafe {
            call!(cuCtxGetCurrent(&mut before))?;
            if before != context {
                call!(cuCtxSetCurrent(context))?;
            }
        }
        Ok(Self { displaced: (before != context).then_some(before) })
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        if let Some(displaced) = self.displaced {
            // SAFETY: it was current a moment ago. If it has been destroyed, the call only fails.
            let _ = unsafe { call!(cuCtxSetCurrent(displaced)) };
        }
    }
}

impl<'a> Entered<'a> {
    pub(crate) fn new(context: &'a Shared) -> Result<Self> {
        // SAFETY: a context outlives its wrapper.
        let mut current = unsafe { Current::new(context.handle) }?;
        // A primary context may stay on a thread that had none, which saves two calls next time.
        current.displaced.take_if(|before| before.is_null() && context.is_primary);
        Ok(Self { context, current })
    }
}

impl Deref for Entered<'_> {
    type Target = Context;

    fn deref(&self) -> &Context {
        self.context
    }
}
