//! Building modules.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::Arc;

use level_zero_sys::*;
use usm_runtime::cache::Recipe;
use usm_runtime::{Because, ErrorKind, Info, Result};

use crate::api::{Handle, call, structure, text};
use crate::context::Context;

pub(crate) struct Module {
    pub(crate) handle: Handle<_ze_module_handle_t>,
    pub(crate) context: Arc<Context>,
}

/// Takes the text of a build log, which may be null, and destroys it.
///
/// # Safety
///
/// Nothing else has the log.
unsafe fn take_log(log: ze_module_build_log_handle_t) -> String {
    if log.is_null() {
        return String::new();
    }
    let mut len = 0;
    // SAFETY: the caller's promise, and the buffer has the length that the driver is told.
    unsafe {
        let _ = call!(zeModuleBuildLogGetString(log, &mut len, ptr::null_mut()));
        let mut buffer: Vec<c_char> = vec![0; len];
        if len > 0 {
            let _ = call!(zeModuleBuildLogGetString(log, &mut len, buffer.as_mut_ptr()));
        }
        let _ = call!(zeModuleBuildLogDestroy(log));
        text(&buffer)
    }
}

impl Module {
    /// Builds SPIR-V, or loads what an earlier build left in the cache.
    ///
    /// # Safety
    ///
    /// The module is valid, and needs only what the device has.
    pub(crate) unsafe fn build(
        context: &Arc<Context>,
        info: &Info,
        name: &str,
        spirv: &[u8],
        options: &[&str],
    ) -> Result<Arc<Self>> {
        // Any array may turn out to be a large one, whose offsets take 64 bits.
        let may_be_large = info.max_allocation > context.properties.ordinary_limit.min(1 << 32);
        let large = may_be_large.then_some("-ze-opt-greater-than-4GB-buffer-required");
        let options = Vec::from_iter(options.iter().copied().chain(large)).join(" ");
        let toolchain = &format!("{}, {options}", context.properties.target);
        let options = &CString::new(options)
            .map_err(|_| ErrorKind::InvalidArgument.because("an option has a zero byte"))?;
        let create = |format, code: &[u8]| {
            let description = structure!(
                ze_module_desc_t,
                ZE_STRUCTURE_TYPE_MODULE_DESC,
                format: format,
                inputSize: code.len(),
                pInputModule: code.as_ptr(),
                pBuildFlags: options.as_ptr(),
            );
            let (device, mut log) = (context.device(), ptr::null_mut());
            // SAFETY: the caller's promise; the cache returns only what this driver made.
            let handle = Handle::from(|module| unsafe {
                call!(zeModuleCreate(context.handle(), device, &description, module, &mut log))
            });
            // SAFETY: the log is new.
            let log = unsafe { take_log(log) };
            match handle {
                Ok(handle) => Ok(Arc::new(Self { handle, context: context.clone() })),
                Err(error) if log.is_empty() => Err(error),
                Err(error) => Err(ErrorKind::Compile.because(format!("{error}:\n{log}"))),
            }
        };
        Recipe { name, extension: "spv", toolchain, source: spirv }.build(
            |binary| create(ZE_MODULE_FORMAT_NATIVE, binary),
            || create(ZE_MODULE_FORMAT_IL_SPIRV, spirv),
            |module| module.binary().ok().filter(|binary| !binary.is_empty()),
        )
    }

    fn binary(&self) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the module is alive, and the buffer has the length that the driver is told.
        unsafe {
            call!(zeModuleGetNativeBinary(self.handle.0, &mut len, ptr::null_mut()))?;
            let mut binary = vec![0; len];
            call!(zeModuleGetNativeBinary(self.handle.0, &mut len, binary.as_mut_ptr()))?;
            Ok(binary)
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: its kernels hold it, and so are gone.
        let _ = unsafe { call!(zeModuleDestroy(self.handle.0)) };
    }
}
