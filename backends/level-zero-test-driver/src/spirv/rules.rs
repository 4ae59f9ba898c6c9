//! The rules of Level Zero's SPIR-V environment that `spirv-val` does not know.

use rspirv::dr::{Module, Operand};
use rspirv::spirv::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op};

use super::literal;
use crate::limits::limits;
use crate::report::require;

const INTEL_SUB_GROUPS: &str = "SPV_INTEL_subgroups";

pub(super) fn check(module: &Module) {
    let (major, minor) = module.header.as_ref().map_or((0, 0), |header| header.version());
    require!(
        u32::from(major) << 16 | u32::from(minor) <= limits().spirv,
        "the device did not report SPIR-V {major}.{minor}"
    );
    for extension in &module.extensions {
        let name = extension.operands[0].unwrap_literal_string();
        require!(name == INTEL_SUB_GROUPS, "the device did not report the extension {name}");
    }
    for capability in &module.capabilities {
        let capability = capability.operands[0].unwrap_capability();
        require!(
            is_offered(capability, !module.extensions.is_empty()),
            "the device did not report the capability {capability:?}"
        );
    }
    for import in &module.ext_inst_imports {
        let name = import.operands[0].unwrap_literal_string();
        require!(name == "OpenCL.std", "the device did not report the instruction set {name}");
    }

    let models = [AddressingModel::Physical64.into(), MemoryModel::OpenCL.into()];
    require!(
        module.memory_model.as_ref().is_some_and(|model| model.operands == models),
        "the memory model is not Physical64 OpenCL"
    );
    for point in &module.entry_points {
        let is_kernel = point.operands[0] == Operand::ExecutionModel(ExecutionModel::Kernel);
        require!(is_kernel, "an entry point is not a Kernel");
    }
    for ty in module.types_global_values.iter().filter(|ty| ty.class.opcode == Op::TypeInt) {
        require!(literal(ty, 1) == Some(0), "an integer type is signed");
    }
}

fn is_offered(capability: Capability, declares_intel_sub_groups: bool) -> bool {
    use Capability::*;
    match capability {
        Addresses | Float16Buffer | GenericPointer | Groups | Int8 | Int16 | Int64 | Kernel
        | Linkage | Vector16 => true,
        Float64 => limits().f64 != 0,
        Int64Atomics => limits().has_long_atomics,
        SubgroupShuffleINTEL | SubgroupBufferBlockIOINTEL => declares_intel_sub_groups,
        // The specification does not list it, but SPIR-V has no other way to require one of the
        // sub-group sizes that a device reports.
        SubgroupDispatch => !limits().sub_group_sizes.is_empty(),
        _ => false,
    }
}
