//! Valid SPIR-V that a driver's compiler gets wrong, and that OpenCL C cannot express.

use std::io::Write;
use std::process::{Command, Stdio};

use opencl3::program::Program;

use crate::rig::{Outcome, Trial, missing, report};

/// Each work-item puts a pair in local memory. The first then loads two of them, in the way that
/// `LOAD` stands for, and keeps the second.
const PAIRS: &str = r#"
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Int64
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k" %ids
    OpDecorate %ids BuiltIn LocalInvocationId
    OpDecorate %ids Constant
    %void = OpTypeVoid
    %bool = OpTypeBool
    %u32 = OpTypeInt 32 0
    %u64 = OpTypeInt 64 0
    %zero = OpConstant %u32 0
    %one = OpConstant %u32 1
    %two = OpConstant %u32 2
    %eight = OpConstant %u32 8
    %fence = OpConstant %u32 272
    %wide_zero = OpConstant %u64 0
    %id3 = OpTypeVector %u64 3
    %pair = OpTypeArray %u64 %two
    %pairs = OpTypeArray %pair %eight
    %input_id3 = OpTypePointer Input %id3
    %global_u32 = OpTypePointer CrossWorkgroup %u32
    %local_u64 = OpTypePointer Workgroup %u64
    %local_pair = OpTypePointer Workgroup %pair
    %local_pairs = OpTypePointer Workgroup %pairs
    %signature = OpTypeFunction %void %global_u32
    %ids = OpVariable %input_id3 Input
    %tile = OpVariable %local_pairs Workgroup

    %k = OpFunction %void None %signature
    %a = OpFunctionParameter %global_u32
    %entry = OpLabel
    %id = OpLoad %id3 %ids
    %i = OpCompositeExtract %u64 %id 0
    %given = OpLoad %u32 %a
    %place = OpInBoundsAccessChain %local_pair %tile %i
    %own = OpCompositeConstruct %pair %i %i
    OpStore %place %own
    OpControlBarrier %two %two %fence
    %leads = OpIEqual %bool %i %wide_zero
    OpBranchConditional %leads %first %end
    %first = OpLabel
    LOAD %x %one
    %goes_on = OpIEqual %bool %given %zero
    OpBranchConditional %goes_on %second %join
    %second = OpLabel
    LOAD %y %two
    OpBranch %join
    %join = OpLabel
    %kept = OpPhi %pair %x %first %y %second
    %left = OpCompositeExtract %u64 %kept 0
    %right = OpCompositeExtract %u64 %kept 1
    %sum = OpIAdd %u64 %left %right
    %result = OpUConvert %u32 %sum
    OpStore %a %result
    OpBranch %end
    %end = OpLabel
    OpReturn
    OpFunctionEnd
"#;

/// [`PAIRS`], with volatile loads of whole pairs, or of their parts.
fn with_loads(in_parts: bool) -> String {
    let load = |name: &str, index: &str| {
        if !in_parts {
            return format!(
                "{name}_at = OpInBoundsAccessChain %local_pair %tile {index}
                {name} = OpLoad %pair {name}_at Volatile"
            );
        }
        format!(
            "{name}_at0 = OpInBoundsAccessChain %local_u64 %tile {index} %zero
            {name}_at1 = OpInBoundsAccessChain %local_u64 %tile {index} %one
            {name}0 = OpLoad %u64 {name}_at0 Volatile
            {name}1 = OpLoad %u64 {name}_at1 Volatile
            {name} = OpCompositeConstruct %pair {name}0 {name}1"
        )
    };
    PAIRS.replace("LOAD %x %one", &load("%x", "%one")).replace("LOAD %y %two", &load("%y", "%two"))
}

fn assemble(text: &str) -> Outcome<Vec<u8>> {
    let mut child = Command::new("spirv-as")
        .args(["--target-env", "spv1.0", "-o", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    child.stdin.take().ok_or("there is no pipe")?.write_all(text.as_bytes())?;
    let output = child.wait_with_output()?;
    if output.status.success() { Ok(output.stdout) } else { Err("spirv-as failed".into()) }
}

#[test]
fn volatile_loads_of_whole_arrays() -> Outcome {
    let fault = "a crash on volatile loads of whole arrays";
    if Command::new("spirv-as").arg("--version").output().is_err() {
        missing(fault, "spirv-as is not installed");
        return Ok(());
    }
    let trial = Trial { source: "", options: "", group: 8, expected: vec![4, 1, 2, 3, 4, 5, 6, 7] };
    report(fault, &["cl_khr_il_program"], |device| {
        trial.is_faulty_as(device, |context, avoid| {
            Ok(Program::create_and_build_from_il(context, &assemble(&with_loads(avoid))?, "")?)
        })
    })
}
