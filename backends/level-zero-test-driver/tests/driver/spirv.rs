//! The tests' kernels, and short forms of the calls that build and launch them.

use std::ffi::{CStr, CString};
use std::io::Write;
use std::process::{Command, Stdio};
use std::ptr::null_mut;

use level_zero_sys::*;

use crate::child::absent;
use crate::rig::{Address, Event, List, Rig};

/// `add(values, amount)` adds to each item's value, atomically, in groups of 4.
/// `share(values, local)` passes the first value through local memory to the second.
pub(crate) const SOURCE: &str = r#"
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Int64
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %add "add" %global_id
    OpEntryPoint Kernel %share "share"
    OpExecutionMode %add LocalSize 4 1 1
    OpDecorate %global_id BuiltIn GlobalInvocationId
    %void = OpTypeVoid
    %u32 = OpTypeInt 32 0
    %u64 = OpTypeInt 64 0
    %ids = OpTypeVector %u64 3
    %to_ids = OpTypePointer Input %ids
    %to_global = OpTypePointer CrossWorkgroup %u32
    %to_local = OpTypePointer Workgroup %u32
    %add_type = OpTypeFunction %void %to_global %u32
    %share_type = OpTypeFunction %void %to_global %to_local
    %zero = OpConstant %u32 0
    %one = OpConstant %u32 1
    %global_id = OpVariable %to_ids Input

    %add = OpFunction %void None %add_type
    %values = OpFunctionParameter %to_global
    %amount = OpFunctionParameter %u32
    %add_start = OpLabel
    %id = OpLoad %ids %global_id
    %x = OpCompositeExtract %u64 %id 0
    %place = OpPtrAccessChain %to_global %values %x
    %old = OpAtomicIAdd %u32 %place %one %zero %amount
    OpReturn
    OpFunctionEnd

    %share = OpFunction %void None %share_type
    %first = OpFunctionParameter %to_global
    %local = OpFunctionParameter %to_local
    %share_start = OpLabel
    %second = OpPtrAccessChain %to_global %first %one
    %value = OpLoad %u32 %first
    OpStore %local %value
    %shared = OpLoad %u32 %local
    OpStore %second %shared
    OpReturn
    OpFunctionEnd
"#;

pub(crate) fn assemble(source: &str, version: &str) -> Vec<u8> {
    let mut command = Command::new("spirv-as");
    command
        .args(["--target-env", version, "-o", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut assembler = command.spawn().unwrap_or_else(|_| absent("spirv-as is not installed"));
    assembler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = assembler.wait_with_output().unwrap();
    assert!(output.status.success());
    output.stdout
}

pub(crate) type Module = ze_module_handle_t;
pub(crate) type Kernel = ze_kernel_handle_t;

impl Rig {
    /// The module or the error, and the log.
    pub(crate) fn build(
        &self,
        format: u32,
        input: &[u8],
        flags: &CStr,
    ) -> (Result<Module, ze_result_t>, String) {
        let abilities =
            tagged!(ze_device_module_properties_t, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
        if get!(self.zeDeviceGetModuleProperties(self.device), abilities).spirvVersionSupported == 0
        {
            absent("there is no OpenCL driver to run SPIR-V");
        }
        let description = tagged!(ze_module_desc_t, ZE_STRUCTURE_TYPE_MODULE_DESC, format: format,
            inputSize: input.len(), pInputModule: input.as_ptr(), pBuildFlags: flags.as_ptr());
        let (mut module, mut log, mut size) = (null_mut(), null_mut(), 0);
        let result = ze!(self.zeModuleCreate(
            self.context,
            self.device,
            &description,
            &mut module,
            &mut log
        ));
        ok!(self.zeModuleBuildLogGetString(log, &mut size, null_mut()));
        let mut text = vec![1u8; size];
        ok!(self.zeModuleBuildLogGetString(log, &mut size, text.as_mut_ptr().cast()));
        ok!(self.zeModuleBuildLogDestroy(log));
        let text = CString::from_vec_with_nul(text).unwrap().into_string().unwrap();
        (if result == ZE_RESULT_SUCCESS { Ok(module) } else { Err(result) }, text)
    }

    pub(crate) fn module_of(&self, source: &str, flags: &CStr) -> Module {
        let (module, log) =
            self.build(ZE_MODULE_FORMAT_IL_SPIRV, &assemble(source, "spv1.2"), flags);
        module.expect(&log)
    }

    pub(crate) fn module(&self) -> Module {
        self.module_of(SOURCE, c"")
    }

    pub(crate) fn native(&self, module: Module) -> Vec<u8> {
        let mut size = 0;
        ok!(self.zeModuleGetNativeBinary(module, &mut size, null_mut()));
        let mut binary = vec![0; size];
        ok!(self.zeModuleGetNativeBinary(module, &mut size, binary.as_mut_ptr()));
        binary
    }

    pub(crate) fn kernel(&self, module: Module, name: &CStr) -> Kernel {
        let description =
            tagged!(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: name.as_ptr());
        get!(self.zeKernelCreate(module, &description))
    }

    pub(crate) fn set<T>(&self, kernel: Kernel, index: u32, value: T) {
        ok!(self.zeKernelSetArgumentValue(
            kernel,
            index,
            size_of::<T>(),
            (&raw const value).cast()
        ));
    }

    /// `add`, ready to add 5.
    pub(crate) fn adder(&self, module: Module, values: Address) -> Kernel {
        let kernel = self.kernel(module, c"add");
        ok!(self.zeKernelSetGroupSize(kernel, 4, 1, 1));
        self.set(kernel, 0, values);
        self.set(kernel, 1, 5u32);
        kernel
    }

    /// `share`, with this much local memory.
    pub(crate) fn sharer(&self, values: Address, local_bytes: usize) -> Kernel {
        let kernel = self.kernel(self.module(), c"share");
        ok!(self.zeKernelSetGroupSize(kernel, 1, 1, 1));
        self.set(kernel, 0, values);
        ok!(self.zeKernelSetArgumentValue(kernel, 1, local_bytes, std::ptr::null()));
        kernel
    }

    pub(crate) fn launch(
        &self,
        list: List,
        kernel: Kernel,
        groups: u32,
        signal: Event,
        waits: &[Event],
    ) {
        let groups = ze_group_count_t { groupCountX: groups, groupCountY: 1, groupCountZ: 1 };
        let (count, waits) = (waits.len() as u32, waits.as_ptr().cast_mut());
        ok!(self.zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, count, waits));
    }
}
