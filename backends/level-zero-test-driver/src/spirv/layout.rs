//! The sizes of a module's types, which are those of OpenCL C.

use std::alloc::Layout;
use std::collections::HashMap;

use rspirv::dr::{Instruction, Module};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::{id, literal};

pub(super) struct Layouts<'a> {
    /// The types, constants and global variables.
    globals: HashMap<Word, &'a Instruction>,
    layouts: HashMap<Word, Layout>,
}

impl<'a> Layouts<'a> {
    pub(super) fn of(module: &'a Module) -> Self {
        let mut known = Self { globals: HashMap::new(), layouts: HashMap::new() };
        for global in &module.types_global_values {
            let Some(result) = global.result_id else { continue };
            let packed = [rspirv::dr::Operand::IdRef(result), Decoration::CPacked.into()];
            let is_packed = || module.annotations.iter().any(|note| note.operands == packed);
            if let Some(layout) = known.measure(global, is_packed) {
                known.layouts.insert(result, layout);
            }
            known.globals.insert(result, global);
        }
        known
    }

    fn measure(&self, ty: &Instruction, is_packed: impl Fn() -> bool) -> Option<Layout> {
        let part = |operand| self.layouts.get(&id(ty, operand)?).copied();
        let natural = |size| Layout::from_size_align(size, size).ok();
        match ty.class.opcode {
            Op::TypeBool => natural(1),
            Op::TypeInt | Op::TypeFloat => natural(literal(ty, 0)? / 8),
            Op::TypePointer => natural(8),
            Op::TypeVector => natural(part(0)?.size() * literal(ty, 1)?.next_power_of_two()),
            Op::TypeArray => {
                let (element, count) = (part(0)?, literal(self.globals.get(&id(ty, 1)?)?, 0)?);
                Layout::from_size_align(element.size().checked_mul(count)?, element.align()).ok()
            }
            Op::TypeStruct => {
                let (mut whole, is_packed) = (Layout::new::<()>(), is_packed());
                for field in (0..ty.operands.len()).map(part) {
                    let alignment = if is_packed { 1 } else { field?.align() };
                    let field = Layout::from_size_align(field?.size(), alignment).ok()?;
                    whole = whole.extend(field).ok()?.0;
                }
                Some(whole.pad_to_align())
            }
            _ => None,
        }
    }

    pub(super) fn size(&self, ty: Word) -> Option<usize> {
        self.layouts.get(&ty).map(Layout::size)
    }

    pub(super) fn opcode(&self, ty: Word) -> Option<Op> {
        self.globals.get(&ty).map(|ty| ty.class.opcode)
    }

    /// A pointer type's storage class and target.
    pub(super) fn pointer(&self, ty: Word) -> Option<(StorageClass, Word)> {
        let ty = self.globals.get(&ty).filter(|ty| ty.class.opcode == Op::TypePointer)?;
        Some((ty.operands[0].unwrap_storage_class(), id(ty, 1)?))
    }

    /// The size of a variable, if it is in local memory.
    pub(super) fn local_bytes(&self, variable: Word) -> Option<usize> {
        let variable =
            self.globals.get(&variable).filter(|one| one.class.opcode == Op::Variable)?;
        let (class, target) = self.pointer(variable.result_type?)?;
        self.size(target).filter(|_| class == StorageClass::Workgroup)
    }
}
