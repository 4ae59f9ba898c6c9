//! Pointers. Each is a register and a constant, since an access adds those two for nothing.

use std::fmt;

use usm_ir::{Op, Scalar, Space, Type, Value};

use super::registers::arithmetic_type;
use super::{Class, Held, Operand, Writer, compute};

/// It prints as the operand of an access, if it is [reachable](Writer::reachable).
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub(super) space: Space,
    pub(super) base: Operand,
    bytes: i64,
    /// What the base is known to be a multiple of, whatever type it points to.
    alignment: usize,
}

impl Address {
    pub(super) fn new(space: Space, base: Operand) -> Self {
        Self { space, base, bytes: 0, alignment: 1 }
    }

    pub(super) fn aligned(self, alignment: usize) -> Self {
        Self { alignment, ..self }
    }

    /// What the address of a value of this type is a multiple of.
    pub(super) fn alignment(self, ty: &Type) -> usize {
        ty.alignment().max(1 << (self.alignment | self.bytes as usize).trailing_zeros())
    }

    pub(super) fn plus(self, bytes: usize) -> Self {
        Self { bytes: self.bytes.wrapping_add(bytes as i64), ..self }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bytes {
            0 => write!(f, "[{}]", self.base),
            bytes => write!(f, "[{}+{bytes}]", self.base),
        }
    }
}

impl<'a> Writer<'a> {
    pub(super) fn address(&mut self, pointer: Value) -> Address {
        match self.held(pointer) {
            Held::Pointer(address) => address,
            _ => unreachable!("a pointer is held as an address"),
        }
    }

    /// The type that a pointer points to.
    pub(super) fn target(&self, pointer: Value) -> &'a Type {
        match &self.kernel[pointer].ty {
            Type::Pointer(_, target) => target,
            other => unreachable!("{other:?} is not a pointer"),
        }
    }

    /// The whole of an address, as one operand.
    pub(super) fn sum(&mut self, Address { base, bytes, .. }: Address) -> Operand {
        match (bytes, base.class()) {
            (0, _) => base,
            (_, Class::Word) => compute!(self, Class::Word, "add.s32", "{base}, {}", bytes as i32),
            _ => {
                let bytes = Operand::Immediate(Scalar::I64, bytes as u64);
                compute!(self, Class::Long, "add.s64", "{base}, {bytes}")
            }
        }
    }

    /// The same address, in a form that an access can take.
    pub(super) fn reachable(&mut self, address: Address) -> Address {
        match i32::try_from(address.bytes) {
            Ok(_) => Address { base: self.in_register(address.base), ..address },
            Err(_) => Address::new(address.space, self.sum(address)),
        }
    }

    pub(super) fn part(&mut self, pointer: Value, index: usize) -> Address {
        self.address(pointer).plus(self.target(pointer).offset_of(index))
    }

    pub(super) fn offset(&mut self, pointer: Value, index: Value) -> Address {
        let (start, size) = (self.address(pointer), self.target(pointer).bytes());
        if let Op::Constant(index) = self.kernel[index].op {
            return start.plus(size.wrapping_mul(index as usize));
        }
        if start.base.class() == Class::Word {
            let index = self.low_half(index);
            let base = compute!(self, Class::Word, "mad.lo.s32", "{index}, {size}, {}", start.base);
            return Address { base, alignment: 1, ..start };
        }
        // The driver makes one instruction of this pair, and two of `mad.wide`.
        let bytes = match self.narrow_form(index).filter(|_| i32::try_from(size).is_ok()) {
            Some((word, ty)) => {
                let number = arithmetic_type(ty);
                compute!(self, Class::Long, "mul.wide.{number}", "{word}, {size}")
            }
            None => {
                let index = self.operand(index);
                compute!(self, Class::Long, "mul.lo.s64", "{index}, {size}")
            }
        };
        Address {
            base: compute!(self, Class::Long, "add.s64", "{}, {bytes}", start.base),
            alignment: 1,
            ..start
        }
    }

    /// Another pointer, or a number that is the address of global memory.
    pub(super) fn as_pointer(&mut self, value: Value) -> Address {
        match self.held(value) {
            Held::Scalar(number) => self.global(number),
            _ => self.address(value),
        }
    }

    pub(super) fn global(&mut self, generic: Operand) -> Address {
        let generic = self.in_register(generic);
        Address::new(Space::Global, compute!(self, Class::Long, "cvta.to.global.u64", "{generic}"))
    }

    pub(super) fn select_pointer(&mut self, operands: &[Value]) -> Address {
        let space = self.address(operands[1]).space;
        let ty = if Class::of_address(space) == Class::Word { Scalar::U32 } else { Scalar::U64 };
        Address::new(space, self.select(ty, operands))
    }
}
