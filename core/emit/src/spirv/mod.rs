//! SPIR-V 1.2, for the Kernel execution model of OpenCL and Level Zero.
//!
//! A module declares only the capabilities that its kernel uses. Kernels need no structured control
//! flow, so blocks, loops and breaks are plain branches. Variables stay in memory, for the driver's
//! compiler to promote.

mod control;
mod long;
mod memory;
mod operations;
mod types;

use std::collections::HashMap;

pub(crate) use long::Place;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, FunctionParameterAttribute, MemoryModel, Op as Code, StorageClass, Word,
};

use super::{Options, entry_point};
use usm_ir::{Kernel, Label, Op, Scalar, Space, Type, Value, Variable};

/// The most words in an instruction, less those that are not the parts of a composite.
const MAX_PARTS: usize = u16::MAX as usize - 3;

/// The words of a module with one kernel, whose name is [`entry_point`]'s; or why there can be none.
pub fn module(kernel: &Kernel, options: Options) -> Result<Vec<u32>, String> {
    let mut globals = dr::Builder::new();
    globals.set_version(1, 2);
    globals.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
    let mut writer = Writer {
        kernel,
        options: options.for_kernel(kernel),
        library: globals.ext_inst_import("OpenCL.std"),
        globals,
        capabilities: vec![Capability::Addresses, Capability::Kernel],
        types: HashMap::new(),
        constants: HashMap::new(),
        values: HashMap::new(),
        variables: HashMap::new(),
        built_ins: Vec::new(),
        exits: HashMap::new(),
        declarations: Vec::new(),
        prologue: Vec::new(),
        blocks: Vec::new(),
        is_open: false,
    };
    let function = writer.function();
    writer.finish(function)
}

pub(crate) struct Writer<'a> {
    kernel: &'a Kernel,
    options: Options,
    /// Everything outside the function.
    globals: dr::Builder,
    /// The set of OpenCL's own instructions.
    library: Word,
    capabilities: Vec<Capability>,
    types: HashMap<types::Key, Word>,
    /// By their type and bits.
    constants: HashMap<(Word, u64), Word>,
    values: HashMap<Value, Word>,
    variables: HashMap<Variable, Word>,
    /// Each with its variable, and the value that the prologue loads from that.
    built_ins: Vec<(BuiltIn, Word, Word)>,
    /// The block that follows each labelled statement that is left by a break.
    exits: HashMap<Label, Word>,
    /// The function's variables, which have to come first in it.
    declarations: Vec<dr::Instruction>,
    /// What comes next, and so is available everywhere.
    prologue: Vec<dr::Instruction>,
    blocks: Vec<dr::Block>,
    /// Whether the last block has yet to end. If not, what follows cannot be reached.
    is_open: bool,
}

fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(Operand::IdRef).collect()
}

impl Writer<'_> {
    fn need(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// An instruction with a result, and the id of that.
    fn instruction(
        &mut self,
        code: Code,
        ty: Word,
        operands: Vec<Operand>,
    ) -> (dr::Instruction, Word) {
        let id = self.globals.id();
        (dr::Instruction::new(code, Some(ty), Some(id), operands), id)
    }

    fn push(&mut self, instruction: dr::Instruction) {
        self.blocks.last_mut().expect("the function has begun").instructions.push(instruction);
    }

    fn compute_with(&mut self, code: Code, ty: Word, operands: Vec<Operand>) -> Word {
        let (instruction, id) = self.instruction(code, ty, operands);
        self.push(instruction);
        id
    }

    pub(crate) fn compute(&mut self, code: Code, ty: Word, operands: &[Word]) -> Word {
        self.compute_with(code, ty, ids(operands))
    }

    fn perform(&mut self, code: Code, operands: Vec<Operand>) {
        self.push(dr::Instruction::new(code, None, None, operands));
    }

    /// Calls an instruction of OpenCL's own set.
    fn call(&mut self, function: operations::Library, ty: Word, arguments: Vec<Operand>) -> Word {
        let callee =
            [Operand::IdRef(self.library), Operand::LiteralExtInstInteger(function as Word)];
        self.compute_with(Code::ExtInst, ty, callee.into_iter().chain(arguments).collect())
    }

    /// The id of a value that is ambient, or has been computed.
    fn value(&mut self, value: Value) -> Word {
        let definition = &self.kernel[value];
        match definition.op {
            Op::Constant(bits) => self.constant(definition.ty.as_input(), bits),
            Op::Null => self.zero(&definition.ty),
            Op::GroupId(axis) => self.built_in(BuiltIn::WorkgroupId, axis),
            Op::LocalId(axis) => self.built_in(BuiltIn::LocalInvocationId, axis),
            Op::Address(variable) => self.variables[&variable],
            _ => self.values[&value],
        }
    }

    fn built_in(&mut self, which: BuiltIn, axis: usize) -> Word {
        let word = self.scalar(Scalar::U64);
        let known = self.built_ins.iter().find(|(known, ..)| *known == which).map(|(.., id)| *id);
        let vector = known.unwrap_or_else(|| {
            let ty = self.globals.type_vector(word, 3);
            let pointer = self.pointer(StorageClass::Input, ty);
            let variable = self.globals.variable(pointer, None, StorageClass::Input, None);
            self.globals.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(which)]);
            self.globals.decorate(variable, Decoration::Constant, []);
            let (load, vector) = self.instruction(Code::Load, ty, ids(&[variable]));
            self.prologue.push(load);
            self.built_ins.push((which, variable, vector));
            vector
        });
        // Drivers count dimensions from the fastest.
        self.extract(word, vector, 2 - axis)
    }

    /// Declares the parameters of an input, and returns its value.
    fn input(&mut self, ty: &Type, parameters: &mut Vec<dr::Instruction>) -> Word {
        let mut declare = |this: &mut Self, ty| {
            let (parameter, id) = this.instruction(Code::FunctionParameter, ty, Vec::new());
            parameters.push(parameter);
            id
        };
        let own = self.stored(ty);
        if *ty == Scalar::F64.into() {
            // Level Zero does not promise to take a parameter of this type.
            let word = self.scalar(Scalar::U64);
            let bits = declare(self, word);
            return self.compute(Code::Bitcast, own, &[bits]);
        }
        if !(self.options.offsets && matches!(ty, Type::Pointer(..))) {
            let parameter = declare(self, own);
            return self.unpack(ty, parameter);
        }
        let [byte, word] = [Scalar::U8, Scalar::U64].map(|ty| self.scalar(ty));
        let bytes = self.pointer(types::storage(Space::Global), byte);
        let (buffer, offset) = (declare(self, bytes), declare(self, word));
        let start = self.compute(Code::PtrAccessChain, bytes, &[buffer, offset]);
        if own == bytes { start } else { self.compute(Code::Bitcast, own, &[start]) }
    }

    /// Tells the driver which pointers are the only way to their memory, and which only read.
    fn describe_parameter(&mut self, input: Value, id: Word) {
        let attributes = [
            (&self.kernel.unaliased, FunctionParameterAttribute::NoAlias),
            (&self.kernel.read_only, FunctionParameterAttribute::NoWrite),
        ];
        for (_, attribute) in attributes.into_iter().filter(|(inputs, _)| inputs.contains(&input)) {
            let attribute = Operand::FunctionParameterAttribute(attribute);
            self.globals.decorate(id, Decoration::FuncParamAttr, [attribute]);
        }
    }

    fn function(&mut self) -> dr::Function {
        let (kernel, entry, mut parameters) = (self.kernel, self.globals.id(), Vec::new());
        self.begin(entry);
        for &input in &kernel.inputs {
            let id = self.input(&kernel[input].ty, &mut parameters);
            if !self.options.offsets {
                self.describe_parameter(input, id);
            }
            self.define(input, id);
        }
        kernel.used_variables.iter().for_each(|&variable| self.declare(variable));
        self.statements(&kernel.body);
        if self.is_open {
            self.perform(Code::Return, Vec::new());
        }
        let first = self.declarations.drain(..).chain(self.prologue.drain(..));
        self.blocks[0].instructions.splice(..0, first);

        let void = self.globals.type_void();
        let signature =
            self.globals.type_function(void, parameters.iter().flat_map(|p| p.result_type));
        let head = vec![Operand::FunctionControl(FunctionControl::NONE), Operand::IdRef(signature)];
        dr::Function {
            def: Some(self.instruction(Code::Function, void, head).0),
            end: Some(dr::Instruction::new(Code::FunctionEnd, None, None, Vec::new())),
            parameters,
            blocks: std::mem::take(&mut self.blocks),
        }
    }

    /// Gives a value its id, and that the user's name for it.
    fn define(&mut self, value: Value, id: Word) {
        self.values.insert(value, id);
        if let Some(name) = self.kernel[value]
            .name
            .as_ref()
            .filter(|_| !matches!(self.kernel[value].op, Op::Uniform(_) | Op::Expect))
        {
            self.globals.name(id, &**name);
        }
    }

    fn finish(mut self, function: dr::Function) -> Result<Vec<u32>, String> {
        let (kernel, id) = (self.kernel, function.def_id().expect("the function has a definition"));
        let interface: Vec<_> = self.built_ins.iter().map(|(_, variable, _)| *variable).collect();
        self.globals.entry_point(ExecutionModel::Kernel, id, entry_point(kernel), interface);
        self.globals.execution_mode(
            id,
            ExecutionMode::LocalSize,
            [2, 1, 0].map(|axis| kernel.group[axis] as u32),
        );
        if !kernel.fast_math {
            self.globals.execution_mode(id, ExecutionMode::ContractionOff, []);
        }
        if let Some(lanes) = kernel.lanes {
            self.need(Capability::SubgroupDispatch);
            self.globals.execution_mode(id, ExecutionMode::SubgroupSize, [lanes as u32]);
        }
        if self.capabilities.contains(&Capability::SubgroupShuffleINTEL) {
            self.globals.extension("SPV_INTEL_subgroups");
        }
        self.capabilities.iter().for_each(|&capability| self.globals.capability(capability));

        let mut module = self.globals.module();
        module.functions.push(function);
        match module.all_inst_iter().map(|instruction| instruction.operands.len()).max() {
            Some(parts) if parts > MAX_PARTS => Err(format!(
                "it has a table of {parts} elements, and SPIR-V allows {MAX_PARTS}; pass it as an array"
            )),
            _ => Ok(module.assemble()),
        }
    }
}
