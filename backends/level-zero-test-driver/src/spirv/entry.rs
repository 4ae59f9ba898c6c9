//! What a kernel asks of its launches.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{
    Decoration, ExecutionMode, FunctionParameterAttribute, Op, StorageClass, Word,
};

use super::layout::Layouts;
use super::{id, literal};
use crate::limits::limits;
use crate::report::{require, violation};

#[derive(Clone, Copy)]
pub(crate) enum Parameter {
    Value { size: usize },
    Pointer { has_atomics: bool },
    Local,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) group: Option<[u32; 3]>,
    pub(crate) sub_group: Option<u32>,
    /// The local variables that its own function names.
    pub(crate) local_bytes: usize,
}

impl Entry {
    pub(super) fn read(module: &Module, layouts: &Layouts, point: &Instruction) -> Option<Self> {
        let (entry, name) = (id(point, 1)?, point.operands[2].unwrap_literal_string().to_owned());
        let function = module.functions.iter().find(|function| function.def_id() == Some(entry))?;
        let mode = |mode: ExecutionMode, operand: usize| {
            let head = [Operand::IdRef(entry), mode.into()];
            let found =
                module.execution_modes.iter().find(|one| one.operands.starts_with(&head))?;
            Some(literal(found, 2 + operand)? as u32)
        };
        let group = [0, 1, 2].map(|axis| mode(ExecutionMode::LocalSize, axis));
        let sub_group = mode(ExecutionMode::SubgroupSize, 0);
        if let Some(size) = sub_group {
            let is_offered = limits().sub_group_sizes.contains(&size);
            require!(is_offered, "the device did not report the sub-group size {size} of {name}");
        }

        let atomic = atomic_targets(function);
        let parameters =
            function.parameters.iter().map(|one| parameter(module, layouts, one, &atomic));
        let parameters: Vec<_> = parameters.collect::<Option<_>>()?;
        let size = |one: &Parameter| if let Parameter::Value { size } = one { *size } else { 8 };
        let (bytes, room) = (parameters.iter().map(size).sum::<usize>(), limits().argument_bytes);
        require!(bytes <= room as usize, "{name} has {bytes} bytes of arguments, over {room}");

        let operands = function.all_inst_iter().flat_map(|instruction| &instruction.operands);
        let named: HashSet<_> = operands.filter_map(Operand::id_ref_any).collect();
        Some(Self {
            name,
            parameters,
            group: group[0].map(|_| group.map(Option::unwrap_or_default)),
            sub_group,
            local_bytes: named.into_iter().filter_map(|id| layouts.local_bytes(id)).sum(),
        })
    }
}

fn parameter(
    module: &Module,
    layouts: &Layouts,
    declaration: &Instruction,
    atomic: &HashSet<Word>,
) -> Option<Parameter> {
    let (own, ty) = (declaration.result_id?, declaration.result_type?);
    let by_value = [
        Operand::IdRef(own),
        Decoration::FuncParamAttr.into(),
        FunctionParameterAttribute::ByVal.into(),
    ];
    let is_by_value = || module.annotations.iter().any(|note| note.operands == by_value);
    Some(match (layouts.opcode(ty)?, layouts.pointer(ty)) {
        (Op::TypeFloat, _) if layouts.size(ty)? > 4 => {
            violation!("a kernel's parameter cannot be a float of more than 32 bits")
        }
        (Op::TypeInt | Op::TypeFloat | Op::TypeStruct | Op::TypeVector, _) => {
            Parameter::Value { size: layouts.size(ty)? }
        }
        (_, Some((StorageClass::CrossWorkgroup | StorageClass::UniformConstant, _))) => {
            Parameter::Pointer { has_atomics: atomic.contains(&own) }
        }
        (_, Some((StorageClass::Workgroup, _))) => Parameter::Local,
        (_, Some((StorageClass::Function, target))) if is_by_value() => {
            Parameter::Value { size: layouts.size(target)? }
        }
        (other, _) => violation!("a kernel's parameter cannot have this {other:?}"),
    })
}

/// The pointers from which an atomic instruction's operand comes by offsets and casts alone.
fn atomic_targets(function: &Function) -> HashSet<Word> {
    let (mut origins, mut targets) = (HashMap::new(), HashSet::new());
    for instruction in function.all_inst_iter() {
        let Some(operand) = id(instruction, 0) else { continue };
        let origin = origins.get(&operand).copied().unwrap_or(operand);
        match instruction.class.opcode {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::Bitcast
            | Op::CopyObject
            | Op::PtrCastToGeneric => origins.extend(instruction.result_id.zip(Some(origin))),
            _ if instruction.class.opname.starts_with("Atomic") => targets.extend([origin]),
            _ => {}
        }
    }
    targets
}
