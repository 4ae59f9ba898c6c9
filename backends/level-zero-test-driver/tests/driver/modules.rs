//! Modules, right and wrong.

use level_zero_sys::*;

use crate::child::{caught, passes};
use crate::spirv::{SOURCE, assemble};

#[test]
#[ignore = "needs SPIR-V"]
fn what_the_device_did_not_report_is_caught() {
    caught("did not report SPIR-V 1.3", |rig| {
        _ = rig.build(ZE_MODULE_FORMAT_IL_SPIRV, &assemble(SOURCE, "spv1.3"), c"");
    });
    let (capability, mode) = ("OpCapability Int64", "LocalSize 4 1 1");
    for (words, old, new) in [
        ("capability Float16", capability, "OpCapability Float16"),
        ("capability SubgroupShuffleINTEL", capability, "OpCapability SubgroupShuffleINTEL"),
        (
            "extension SPV_KHR_bit_instructions",
            capability,
            "OpExtension \"SPV_KHR_bit_instructions\"",
        ),
        ("sub-group size 3", mode, "SubgroupSize 3"),
        ("not Physical64", "Physical64", "Physical32"),
        ("signed", "OpTypeInt 32 0", "OpTypeInt 32 1"),
        ("float of more than 32 bits", "OpTypeInt 32 0", "OpTypeFloat 64"),
        ("parameter cannot have", "OpTypePointer Workgroup", "OpTypePointer Generic"),
    ] {
        caught(words, |rig| _ = rig.module_of(&SOURCE.replace(old, new), c""));
    }
}

#[test]
#[ignore = "needs SPIR-V"]
fn a_module_outlives_its_kernels() {
    caught("its kernel", |rig| {
        let module = rig.module();
        rig.kernel(module, c"add");
        ok!(rig.zeModuleDestroy(module));
    });
}

#[test]
#[ignore = "needs SPIR-V"]
fn bad_input_is_an_error_with_a_log() {
    let run = passes(&[], |rig| {
        let spirv = assemble(SOURCE, "spv1.2");
        let (module, log) = rig.build(ZE_MODULE_FORMAT_IL_SPIRV, &spirv[..spirv.len() - 4], c"");
        assert_eq!(module, Err(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE));
        assert!(log.contains("bad SPIR-V"), "{log}");

        let (module, log) = rig.build(ZE_MODULE_FORMAT_IL_SPIRV, &spirv, c"-ze-opt-disable -odd");
        assert_eq!(log, "warning: -odd is unknown, and is ignored\n");
        let binary = rig.native(module.unwrap());
        let mut changed = binary.clone();
        changed[binary.len() / 2] ^= 1;
        for damaged in [&changed, &binary[..binary.len() - 1], &binary[..3], &spirv] {
            let (module, log) = rig.build(ZE_MODULE_FORMAT_NATIVE, damaged, c"");
            assert_eq!(module, Err(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY));
            assert!(log.contains("damaged"), "{log}");
        }
        assert!(rig.build(ZE_MODULE_FORMAT_NATIVE, &binary, c"").0.is_ok());
    });
    for (name, count) in [("module:spirv", 2), ("module:rejected", 4), ("module:native", 1)] {
        assert!(run.as_ref().is_none_or(|run| run.calls[name] == count), "{name}");
    }
}

#[test]
#[ignore = "needs SPIR-V"]
fn a_kernel_reports_its_parameters_its_group_and_its_local_variables() {
    let variable = "%short = OpTypeVector %u32 3
        %pair = OpTypeStruct %u32 %short %u64
        %three = OpConstant %u32 3
        %pairs = OpTypeArray %pair %three
        %to_pairs = OpTypePointer Workgroup %pairs
        %variable = OpVariable %to_pairs Workgroup
        %global_id = OpVariable";
    let store = "%field = OpAccessChain %to_local %variable %one %zero
        OpStore %field %amount
        %old =";
    passes(&[], |rig| {
        let source = SOURCE.replace("%global_id = OpVariable", variable).replace("%old =", store);
        let kernel = rig.kernel(rig.module_of(&source, c""), c"add");
        let mut most = tagged!(
            ze_kernel_max_group_size_properties_ext_t,
            ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES
        );
        let properties = tagged!(ze_kernel_properties_t, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, pNext: (&raw mut most).cast());
        let properties = get!(rig.zeKernelGetProperties(kernel), properties);
        assert_eq!((properties.numKernelArgs, properties.requiredGroupSizeX), (2, 4));
        assert_eq!(properties.localMemSize, 3 * 48);
        assert!((4..=1024).contains(&most.maxGroupSize));
    });
}
