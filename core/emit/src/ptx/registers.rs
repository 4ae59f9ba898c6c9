//! How values are held.
//!
//! An integer of 8 or 16 bits takes a register of 32, where it is always extended as its type says.
//! So comparing, dividing and widening it need nothing special. An `F16` is held as a `U16`.

use std::fmt;
use std::rc::Rc;

use usm_ir::{Op, Scalar, Space, Type, Value};

use super::addresses::Address;
use super::{Writer, compute, emit};

/// How many `F64`s may be in constant memory. So many fit in its fastest cache.
const MOST_CONSTANTS: usize = 256;

/// A kind of register. Floats and integers share them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Predicate,
    /// Only for conversions of `F16`.
    Short,
    Word,
    Long,
}

impl Class {
    pub(super) const ALL: [Self; 4] = [Self::Predicate, Self::Short, Self::Word, Self::Long];

    pub(crate) fn of(ty: Scalar) -> Self {
        match ty {
            Scalar::Bool => Self::Predicate,
            _ if ty.bytes() == 8 => Self::Long,
            _ => Self::Word,
        }
    }

    /// That of an address. Local and private memory are small.
    pub(super) fn of_address(space: Space) -> Self {
        if matches!(space, Space::Local | Space::Private) { Self::Word } else { Self::Long }
    }

    /// The type of an instruction that only moves or combines its bits.
    pub(crate) fn bits(self) -> &'static str {
        ["pred", "b16", "b32", "b64"][self as usize]
    }

    fn prefix(self) -> &'static str {
        ["%p", "%h", "%r", "%d"][self as usize]
    }
}

/// The type of an instruction that computes with a number.
pub(crate) fn arithmetic_type(ty: Scalar) -> &'static str {
    match ty {
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
        Scalar::I64 => "s64",
        Scalar::U64 => "u64",
        _ if ty.is_signed() => "s32",
        _ => "u32",
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    Register(Class, usize),
    /// A number with these bits. It is no truth value.
    Immediate(Scalar, u64),
}

impl Operand {
    pub(crate) fn class(self) -> Class {
        match self {
            Self::Register(class, _) => class,
            Self::Immediate(ty, _) => Class::of(ty),
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Register(class, number) => write!(f, "{}{number}", class.prefix()),
            Self::Immediate(Scalar::F32, bits) => write!(f, "0f{bits:08X}"),
            Self::Immediate(Scalar::F64, bits) => write!(f, "0d{bits:016X}"),
            Self::Immediate(ty, bits) if ty.bytes() == 8 && bits >> 63 == 1 => {
                match -(bits as i128) as u64 {
                    small @ ..0x8000_0000 => write!(f, "-{small}"),
                    _ => write!(f, "0x{bits:X}"),
                }
            }
            Self::Immediate(ty, bits) => write!(f, "{}", ty.integer(bits)),
        }
    }
}

/// Where a value is.
#[derive(Clone)]
pub(crate) enum Held {
    Scalar(Operand),
    Pointer(Address),
    /// The elements or the fields.
    Parts(Rc<[Held]>),
    /// An array or a struct that is too large for registers, in memory that stays as it is.
    Stored(Address),
}

impl Writer<'_> {
    pub(crate) fn register(&mut self, class: Class) -> Operand {
        self.counts[class as usize] += 1;
        Operand::Register(class, self.counts[class as usize])
    }

    pub(super) fn register_declarations(&self) -> String {
        let used = Class::ALL.into_iter().zip(self.counts).filter(|&(_, count)| count > 0);
        used.map(|(class, count)| {
            format!("    .reg .{} {}<{}>;\n", class.bits(), class.prefix(), count + 1)
        })
        .collect()
    }

    /// New registers for a whole value.
    pub(super) fn registers_for(&mut self, ty: &Type) -> Held {
        match ty {
            Type::Scalar(ty) => Held::Scalar(self.register(Class::of(*ty))),
            Type::Pointer(region, _) => {
                let space = self.kernel[*region];
                Held::Pointer(Address::new(space, self.register(Class::of_address(space))))
            }
            _ => Held::Parts((0..ty.parts()).map(|nth| self.registers_for(ty.part(nth))).collect()),
        }
    }

    /// Copies a value into what [`registers_for`](Self::registers_for) gave.
    pub(super) fn assign(&mut self, to: &Held, from: &Held) {
        let (to, from) = match (to, from) {
            (Held::Scalar(to), Held::Scalar(from)) => (*to, *from),
            (Held::Pointer(to), Held::Pointer(from)) => (to.base, self.sum(*from)),
            (Held::Parts(to), Held::Parts(from)) => {
                return to.iter().zip(&**from).for_each(|(to, from)| self.assign(to, from));
            }
            _ => unreachable!("a variable in registers is small, and is given its own type"),
        };
        emit!(self, "mov.{} {to}, {from}", to.class().bits());
    }

    /// The value whose bits are all zero.
    pub(super) fn zero(&mut self, ty: &Type) -> Held {
        match ty {
            Type::Scalar(ty) => Held::Scalar(self.constant(*ty, 0)),
            Type::Pointer(region, _) => {
                let space = self.kernel[*region];
                let ty =
                    if Class::of_address(space) == Class::Word { Scalar::U32 } else { Scalar::U64 };
                Held::Pointer(Address::new(space, Operand::Immediate(ty, 0)))
            }
            _ => Held::Parts((0..ty.parts()).map(|nth| self.zero(ty.part(nth))).collect()),
        }
    }

    fn constant(&mut self, ty: Scalar, bits: u64) -> Operand {
        match ty {
            Scalar::Bool => compute!(self, Class::Predicate, "mov.pred", "{bits}"),
            Scalar::F64 if bits as u32 != 0 => self.long_constant(bits),
            _ => Operand::Immediate(ty, bits),
        }
    }

    /// An instruction holds only the upper half of an `F64`, and a whole one would take two more each time. The
    /// driver can instead keep one from constant memory in a register that a sub-group shares.
    fn long_constant(&mut self, bits: u64) -> Operand {
        let nth =
            self.constants.iter().position(|&known| known == bits).unwrap_or(self.constants.len());
        if nth == MOST_CONSTANTS {
            return Operand::Immediate(Scalar::F64, bits);
        }
        self.constants.extend((nth == self.constants.len()).then_some(bits));
        compute!(self, Class::Long, "ld.const.b64", "[constants+{}]", 8 * nth)
    }

    pub(super) fn constant_declarations(&self) -> String {
        let all = Vec::from_iter(self.constants.iter().map(|bits| format!("0x{bits:016X}")));
        let declaration = || {
            format!(".const .align 16 .b64 constants[{}] = {{{}}};\n\n", all.len(), all.join(", "))
        };
        if all.is_empty() { String::new() } else { declaration() }
    }

    pub(super) fn held(&mut self, value: Value) -> Held {
        let definition = &self.kernel[value];
        match (&self.held[value.0], definition.op) {
            (Some(held), _) => held.clone(),
            (_, Op::Constant(bits)) => Held::Scalar(self.constant(definition.ty.as_input(), bits)),
            (_, Op::Null) => self.zero(&definition.ty),
            _ => Held::Scalar(self.widened(value)),
        }
    }

    pub(crate) fn operand(&mut self, value: Value) -> Operand {
        match self.held(value) {
            Held::Scalar(operand) => operand,
            Held::Pointer(address) => self.sum(address),
            _ => unreachable!("an array or a struct is no operand"),
        }
    }

    /// For the instructions that take no immediate.
    pub(crate) fn in_register(&mut self, operand: Operand) -> Operand {
        let (class, bits) = (operand.class(), operand.class().bits());
        match operand {
            Operand::Register(..) => operand,
            Operand::Immediate(..) => compute!(self, class, "mov.{bits}", "{operand}"),
        }
    }

    /// Extends the low bits of a word as `ty` says.
    pub(super) fn extended(&mut self, ty: Scalar, word: Operand) -> Operand {
        match (ty.bits(), ty.is_signed()) {
            (32.., _) => word,
            (bits, true) => compute!(self, Class::Word, "bfe.s32", "{word}, 0, {bits}"),
            (bits, false) => compute!(self, Class::Word, "and.b32", "{word}, {}", (1 << bits) - 1),
        }
    }
}
