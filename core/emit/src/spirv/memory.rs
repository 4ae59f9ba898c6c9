//! Variables, loads and stores, atomics, and what orders them.

use rspirv::dr::Operand;
use rspirv::spirv::{
    Capability, Decoration, MemoryAccess, MemorySemantics, Op as Code, Scope as Reach,
    StorageClass, Word,
};

use super::types::storage;
use super::{Writer, ids};
use usm_ir::{Atomic, Scalar, Scope, Space, Type, Value, Variable};

/// What barriers and fences promise.
const ORDERS_ALL: MemorySemantics = MemorySemantics::SEQUENTIALLY_CONSISTENT
    .union(MemorySemantics::WORKGROUP_MEMORY)
    .union(MemorySemantics::CROSS_WORKGROUP_MEMORY);

fn access(flags: MemoryAccess, ty: &Type) -> [Operand; 2] {
    [
        Operand::MemoryAccess(flags | MemoryAccess::ALIGNED),
        Operand::LiteralBit32(ty.alignment() as u32),
    ]
}

impl<'a> Writer<'a> {
    /// A variable of the function, which holds anything at first.
    pub(crate) fn temporary(&mut self, ty: Word) -> Word {
        let pointer = self.pointer(StorageClass::Function, ty);
        let class = vec![Operand::StorageClass(StorageClass::Function)];
        let (variable, id) = self.instruction(Code::Variable, pointer, class);
        self.declarations.push(variable);
        id
    }

    pub(crate) fn aligned_temporary(&mut self, stored: Word, ty: &Type) -> Word {
        let id = self.temporary(stored);
        self.align(id, ty.alignment());
        id
    }

    fn align(&mut self, variable: Word, bytes: usize) {
        self.globals.decorate(
            variable,
            Decoration::Alignment,
            [Operand::LiteralBit32(bytes as u32)],
        );
    }

    /// A variable outside the function.
    pub(crate) fn global(&mut self, space: Space, ty: Word, contents: Option<Word>) -> Word {
        let pointer = self.pointer(storage(space), ty);
        let id = self.globals.variable(pointer, None, storage(space), contents);
        if space == Space::Constant {
            self.globals.decorate(id, Decoration::Constant, []);
        }
        id
    }

    pub(crate) fn declare(&mut self, variable: Variable) {
        let declaration = &self.kernel[variable];
        let ty = self.stored(&declaration.ty);
        let id = match declaration.space {
            Space::Private => {
                let id = self.temporary(ty);
                if declaration.is_zeroed {
                    self.copy(&declaration.ty, None, (id, Space::Private), false);
                }
                id
            }
            Space::Constant => {
                let contents =
                    self.table(&declaration.ty, &mut declaration.contents.iter().copied());
                self.global(Space::Constant, ty, Some(contents))
            }
            space => self.global(space, ty, None),
        };
        self.align(id, declaration.alignment);
        self.globals.name(id, format!("{}_v{}", declaration.name, variable.0));
        self.variables.insert(variable, id);
    }

    /// Where a pointer leads, and to what.
    fn target(&self, pointer: Value) -> (Space, &'a Type) {
        let kernel = self.kernel;
        let Type::Pointer(region, target) = &kernel[pointer].ty else {
            unreachable!("it is no pointer")
        };
        (kernel[*region], target)
    }

    pub(crate) fn store_stored(&mut self, ty: &Type, at: Word, stored: Word) {
        let mut operands = ids(&[at, stored]);
        operands.extend(access(MemoryAccess::NONE, ty));
        self.perform(Code::Store, operands);
    }

    pub(crate) fn load_stored(&mut self, ty: &Type, at: Word, volatile: bool) -> Word {
        let (stored, mut operands) = (self.stored(ty), ids(&[at]));
        operands
            .extend(access(if volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE }, ty));
        self.compute_with(Code::Load, stored, operands)
    }

    pub(crate) fn store(&mut self, pointer: Value, value: Value) {
        if self.kernel.is_copied_at_once(value) {
            let source = self.kernel[value].operands[0];
            let [from, to] = [source, pointer].map(|end| (self.value(end), self.target(end).0));
            let volatile = self.options.pins(self.kernel, source).is_some();
            return self.copy(&self.kernel[value].ty, Some(from), to, volatile);
        }
        let ((space, ty), at, value) =
            (self.target(pointer), self.value(pointer), self.value(value));
        self.write(ty, (at, space), value);
    }

    pub(crate) fn load(&mut self, pointer: Value, volatile: bool) -> Word {
        let (space, ty) = self.target(pointer);
        // A fence orders only atomics, so in a kernel that has one, a shared word is read as one.
        let is_ordered = volatile
            && space == Space::Global
            && (self.kernel.needs.fences || self.kernel.with_host);
        if let Type::Scalar(scalar) = *ty
            && is_ordered
            && (scalar.bytes() == 4 || scalar.bytes() == 8 && self.kernel.needs.atomics64)
        {
            let bits = self.on_word(Code::AtomicLoad, scalar.unsigned(), pointer, &[]);
            return self.bitcast(scalar.unsigned(), scalar, bits);
        }
        let volatile = volatile || self.options.pins(self.kernel, pointer).is_some();
        let at = self.value(pointer);
        self.read(ty, (at, space), volatile)
    }

    /// The operands are the pointer and the values.
    pub(crate) fn atomic(&mut self, op: Atomic, ty: Scalar, operands: &[Value]) -> Word {
        let mut values: Vec<_> = operands[1..].iter().map(|&value| self.value(value)).collect();
        // SPIR-V takes the new value before the expected one.
        values.reverse();
        let code = match op {
            Atomic::Add if ty.is_float() => {
                unreachable!("no device that takes SPIR-V says that it adds floats")
            }
            Atomic::Add => Code::AtomicIAdd,
            Atomic::And => Code::AtomicAnd,
            Atomic::Or => Code::AtomicOr,
            Atomic::Xor => Code::AtomicXor,
            Atomic::Min if ty.is_signed() => Code::AtomicSMin,
            Atomic::Min => Code::AtomicUMin,
            Atomic::Max if ty.is_signed() => Code::AtomicSMax,
            Atomic::Max => Code::AtomicUMax,
            Atomic::Swap => Code::AtomicExchange,
            Atomic::CompareSwap => Code::AtomicCompareExchange,
        };
        self.on_word(code, ty, operands[0], &values)
    }

    /// A relaxed atomic instruction on an integer, which may be the bits of a float.
    fn on_word(&mut self, code: Code, ty: Scalar, pointer: Value, values: &[Word]) -> Word {
        let ((space, target), word, mut at) =
            (self.target(pointer), self.scalar(ty), self.value(pointer));
        if self.stored(target) != word {
            let to_word = self.pointer(storage(space), word);
            at = self.compute(Code::Bitcast, to_word, &[at]);
        }
        if ty.bytes() == 8 {
            self.need(Capability::Int64Atomics);
        }
        let scope =
            self.scope(if space == Space::Global { Scope::Device } else { Scope::WorkGroup });
        let relaxed = self.constant(Scalar::U32, 0);
        let orders = &[relaxed; 2][..if code == Code::AtomicCompareExchange { 2 } else { 1 }];
        self.compute(code, word, &[&[at, scope], orders, values].concat())
    }

    fn scope(&mut self, scope: Scope) -> Word {
        let reach = match scope {
            Scope::WorkGroup => Reach::Workgroup,
            _ if self.kernel.with_host => Reach::CrossDevice,
            _ => Reach::Device,
        };
        self.constant(Scalar::U32, reach as u64)
    }

    pub(crate) fn barrier(&mut self, of_sub_group: bool) {
        let reach = if of_sub_group { Reach::Subgroup } else { Reach::Workgroup };
        let [scope, orders] =
            [reach as u32, ORDERS_ALL.bits()].map(|n| self.constant(Scalar::U32, n.into()));
        self.perform(Code::ControlBarrier, ids(&[scope, scope, orders]));
    }

    pub(crate) fn fence(&mut self, scope: Scope) {
        let operands = [self.scope(scope), self.constant(Scalar::U32, ORDERS_ALL.bits().into())];
        self.perform(Code::MemoryBarrier, ids(&operands));
    }
}
