//! Loaded modules, and launching their functions.

use std::ffi::{CStr, c_void};
use std::ptr;

use usm_runtime::{Because, ErrorKind, Result};

use crate::api::Relaxed;
use crate::context::{Entered, Shared};
use crate::sys::{self, CUfunction, CUmodule, CUstream, NOT_FOUND};
use crate::{call, check, status};

/// Unloading it waits for the context's work.
pub(crate) struct Module {
    handle: CUmodule,
    context: Shared,
}

/// It is valid while its module is.
#[derive(Clone, Copy)]
pub(crate) struct Function(pub(crate) CUfunction);

// SAFETY: a module may be used from any thread.
unsafe impl Send for Module {}
// SAFETY: as for `Send`.
unsafe impl Sync for Module {}
// SAFETY: a function holds no arguments, and may be launched from any thread.
unsafe impl Send for Function {}
// SAFETY: as for `Send`.
unsafe impl Sync for Function {}

impl Module {
    /// # Safety
    ///
    /// The image is a whole binary, or text that ends in a zero.
    pub(crate) unsafe fn load(context: &Entered<'_>, image: &[u8]) -> Result<Self> {
        let _relaxed = Relaxed::new();
        let (mut handle, mut log) = (ptr::null_mut(), vec![0u8; 16 << 10]);
        let mut options = [sys::CU_JIT_ERROR_LOG_BUFFER, sys::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        let (image, options, values) =
            (image.as_ptr().cast(), options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the caller's promise. A context is current, and the log has the room that is stated.
        let loaded = unsafe { call!(cuModuleLoadDataEx(&mut handle, image, 2, options, values)) };
        match (loaded, CStr::from_bytes_until_nul(&log).unwrap_or_default()) {
            (Ok(()), _) => Ok(Self { handle, context: context.context.clone() }),
            (Err(error), _) if error.kind() == ErrorKind::OutOfMemory => Err(error),
            (Err(error), log) => {
                Err(ErrorKind::Compile.because(format!("{error}:\n{}", log.to_string_lossy())))
            }
        }
    }

    /// The function of that name, if there is one.
    pub(crate) fn function(&self, _: &Entered<'_>, name: &CStr) -> Result<Option<Function>> {
        let (mut function, _relaxed) = (ptr::null_mut(), Relaxed::new());
        // SAFETY: the module is loaded, and the result is valid to write.
        match unsafe { status!(cuModuleGetFunction(&mut function, self.handle, name.as_ptr())) } {
            NOT_FOUND => Ok(None),
            status => check(status, "cuModuleGetFunction").map(|()| Some(Function(function))),
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if let Ok(_context) = Entered::new(&self.context) {
            let _relaxed = Relaxed::new();
            // SAFETY: the runtime keeps a kernel until its commands are complete.
            let _ = unsafe { call!(cuModuleUnload(self.handle)) };
        }
    }
}

impl Function {
    /// Lets the function have `total` bytes of local memory, counting both what it declares and
    /// what a launch asks for. By default the driver allows only 48 KiB.
    pub(crate) fn allow_local_memory(self, _: &Entered<'_>, total: usize) -> Result<()> {
        let (mut declared, _relaxed) = (0, Relaxed::new());
        let (own, most) = (
            sys::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
            sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        );
        // SAFETY: the function is loaded in the current context, and the result is valid to write.
        unsafe {
            call!(cuFuncGetAttribute(&mut declared, own, self.0))?;
            call!(cuFuncSetAttribute(self.0, most, total as i32 - declared))
        }
    }

    /// # Safety
    ///
    /// The stream's context is current, and the function may run with these arguments. The driver
    /// copies their values before it returns.
    pub(crate) unsafe fn launch(
        self,
        stream: CUstream,
        group: [usize; 3],
        groups: [usize; 3],
        shared_bytes: usize,
        arguments: &mut [*mut c_void],
    ) -> Result<()> {
        let ([gz, gy, gx], [z, y, x]) = (groups.map(|n| n as u32), group.map(|n| n as u32));
        let (shared, arguments, none) =
            (shared_bytes as u32, arguments.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the caller's promise.
        unsafe {
            call!(cuLaunchKernel(self.0, gx, gy, gz, x, y, z, shared, stream, arguments, none))
        }
    }
}
