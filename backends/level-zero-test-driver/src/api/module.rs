//! Modules and their build logs.

use level_zero_sys::*;
use opencl3::program::Program;

use crate::abi::{self, Many, One, at_most};
use crate::flags::Flags;
use crate::native::Native;
use crate::opencl::{OPENCL, expect};
use crate::report::{Outcome, call, note, require, violation};
use crate::spirv::{self, Entry};
use crate::state::{self, Id, Object};

pub(crate) struct Module {
    pub(crate) context: Id,
    pub(crate) program: Program,
    pub(crate) entries: Vec<Entry>,
    pub(crate) takes_large_allocations: bool,
    flags: String,
    spirv: Vec<u8>,
    /// Made when it is first asked for, and kept, so that its size stays the same.
    native: Option<Vec<u8>>,
}

impl Object for Module {
    const KIND: &str = "module";
}

/// With its final zero.
pub(crate) struct Log(Vec<u8>);

impl Object for Log {
    const KIND: &str = "build log";
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeModuleCreate(
    context: Id,
    device: Id,
    description: One<ze_module_desc_t>,
    module: One<Id>,
    log: One<Id>,
) -> ze_result_t {
    call("zeModuleCreate", || {
        device.require_device();
        state::usable()?.contexts.require(context);
        let description = description.checked();
        at_most("format", description.format, ZE_MODULE_FORMAT_NATIVE);
        require!(description.inputSize > 0, "the size is zero");
        // SAFETY: the caller promises that these are null, or are what the description says.
        let (input, flags, constants) = unsafe {
            (
                abi::slice(description.pInputModule, description.inputSize),
                abi::text(description.pBuildFlags).unwrap_or_default(),
                description.pConstants.as_ref(),
            )
        };
        let mut text = String::new();
        let built = if constants.is_some_and(|constants| constants.numConstants > 0) {
            text += "the test driver takes no specialization constants";
            Err(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
        } else if description.format == ZE_MODULE_FORMAT_NATIVE {
            load(context, input, &mut text)
        } else {
            note("module:spirv");
            build(context, &flags, input, None, &mut text)
        };
        let mut state = state::usable()?;
        if !log.is_null() {
            log.write(state.logs.add(Log([text.as_bytes(), &[0]].concat())));
        }
        module.write(state.modules.add(built?));
        Ok(())
    })
}

fn load(context: Id, binary: &[u8], log: &mut String) -> Outcome<Module> {
    let Some(Native { flags, spirv, code }) = Native::read(binary) else {
        note("module:rejected");
        *log += "the binary is damaged, or is for another device";
        return Err(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
    };
    note("module:native");
    build(context, flags, spirv, Some(code), log)
}

/// `code` is what a native binary holds of an earlier build of the same SPIR-V.
fn build(
    context: Id,
    flags: &str,
    spirv: &[u8],
    code: Option<&[u8]>,
    log: &mut String,
) -> Outcome<Module> {
    let Some(opencl) = &*OPENCL else { violation!("the device did not report SPIR-V") };
    let Flags { options, takes_large_allocations, warnings } = Flags::parse(flags);
    *log += &warnings;
    let mut fail = |why: String| {
        *log += &why;
        ZE_RESULT_ERROR_MODULE_BUILD_FAILURE
    };
    let entries = spirv::read(spirv).map_err(&mut fail)?;
    let program = match code {
        // SAFETY: `Native::read` checked a digest of the code and of the device's identity.
        Some(code) => unsafe { opencl.load(code, &options) },
        None => opencl.compile(spirv, &options),
    };
    let (program, flags, spirv) = (program.map_err(fail)?, flags.into(), spirv.into());
    Ok(Module { context, program, entries, takes_large_allocations, flags, spirv, native: None })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeModuleDestroy(module: Id) -> ze_result_t {
    call("zeModuleDestroy", || {
        let mut state = state::lock();
        state.kernels.require_none(|kernel| kernel.module == module);
        state.modules.remove(module);
        state.status()
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeModuleGetNativeBinary(
    module: Id,
    size: One<usize>,
    binary: Many<u8>,
) -> ze_result_t {
    call("zeModuleGetNativeBinary", || {
        let mut state = state::usable()?;
        let Module { program, flags, spirv, native, .. } = &mut state.modules[module];
        let write = || Native { flags, spirv, code: &expect(program.get_binaries())[0] }.write();
        binary.bytes(&size, native.get_or_insert_with(write));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeModuleBuildLogGetString(
    log: Id,
    size: One<usize>,
    text: Many<u8>,
) -> ze_result_t {
    call("zeModuleBuildLogGetString", || {
        text.bytes(&size, &state::lock().logs[log].0);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeModuleBuildLogDestroy(log: Id) -> ze_result_t {
    call("zeModuleBuildLogDestroy", || {
        state::lock().logs.remove(log);
        Ok(())
    })
}
