//! From one scalar type to another.
//!
//! Most 64-bit integers are indices that were computed in 32 bits, and whose users can take those.
//! So such a value is widened only where a user needs all of it.

use usm_ir::{Op, Scalar, Value};

use super::registers::arithmetic_type;
use super::{Class, Operand, Writer, compute};

impl Writer<'_> {
    /// Notes a conversion that only widens an integer to 64 bits, and says whether it is one.
    pub(super) fn widens(&mut self, value: Value) -> bool {
        let (source, to) = (self.kernel[value].operands[0], self.kernel[value].ty.as_input());
        let from = self.kernel[source].ty.as_input();
        let widens = from.is_integer() && to.is_integer() && from.bytes() < 8 && to.bytes() == 8;
        if widens {
            let low = self.operand(source);
            self.low_halves.insert(value, low);
        }
        widens
    }

    /// The word that a 64-bit integer is the extension of, and the type of that word.
    pub(super) fn narrow_form(&self, value: Value) -> Option<(Operand, Scalar)> {
        let definition = &self.kernel[value];
        let is_signed = match definition.op {
            _ if self.held[value.0].is_some() => return None,
            Op::Convert => self.kernel[definition.operands[0]].ty.as_input().is_signed(),
            _ => false,
        };
        Some((*self.low_halves.get(&value)?, if is_signed { Scalar::I32 } else { Scalar::U32 }))
    }

    pub(super) fn widened(&mut self, value: Value) -> Operand {
        let Some((word, ty)) = self.narrow_form(value) else {
            unreachable!("a value is defined before it is used")
        };
        let (word, types) =
            (self.in_register(word), if ty.is_signed() { "s64.s32" } else { "u64.u32" });
        compute!(self, Class::Long, "cvt.{types}", "{word}")
    }

    /// The low 32 bits of an integer.
    pub(super) fn low_half(&mut self, value: Value) -> Operand {
        match self.low_halves.get(&value).copied().unwrap_or_else(|| self.operand(value)) {
            Operand::Immediate(ty, bits) if ty.bytes() == 8 => {
                Operand::Immediate(Scalar::I32, Scalar::I32.truncate(bits))
            }
            long @ Operand::Register(Class::Long, _) => {
                compute!(self, Class::Word, "cvt.u32.u64", "{long}")
            }
            word => word,
        }
    }

    /// One or zero.
    pub(super) fn number_of(&mut self, truth: Operand, ty: Scalar) -> Operand {
        let ([one, zero], name) =
            ([ty.one(), 0].map(|x| Operand::Immediate(ty, x)), arithmetic_type(ty));
        compute!(self, Class::of(ty), "selp.{name}", "{one}, {zero}, {truth}")
    }

    pub(super) fn convert(&mut self, value: Value, to: Scalar) -> Operand {
        let from = self.kernel[value].ty.as_input();
        if from.is_integer() && to.is_integer() && to.bytes() < 8 {
            let (word, (least, greatest)) = (self.low_half(value), from.limits());
            let fits = to.limits().0 <= least && greatest <= to.limits().1;
            return if fits { word } else { self.extended(to, word) };
        }
        let x = self.operand(value);
        let (x, class) = (self.in_register(x), Class::of(to));
        let (source, result) = (arithmetic_type(from), arithmetic_type(to));
        match (from, to) {
            _ if from == to || from.is_integer() && to.is_integer() => x,
            (Scalar::Bool, _) => self.number_of(x, to),
            (_, Scalar::Bool) => {
                let (zero, test) =
                    (Operand::Immediate(from, 0), if from.is_float() { "neu" } else { "ne" });
                compute!(self, class, "setp.{test}.{source}", "{x}, {zero}")
            }
            (Scalar::F16, _) => {
                let short = compute!(self, Class::Short, "cvt.u16.u32", "{x}");
                compute!(self, class, "cvt.f32.f16", "{short}")
            }
            (_, Scalar::F16) => {
                let short = compute!(self, Class::Short, "cvt.rn.f16.f32", "{x}");
                compute!(self, class, "cvt.u32.u16", "{short}")
            }
            (Scalar::F32, Scalar::F64) => compute!(self, class, "cvt.f64.f32", "{x}"),
            _ if to.is_float() => compute!(self, class, "cvt.rn.{result}.{source}", "{x}"),
            _ => compute!(self, class, "cvt.rzi.{result}.{source}", "{x}"),
        }
    }

    pub(super) fn bitcast(&mut self, value: Value, to: Scalar) -> Operand {
        let (from, x) = (self.kernel[value].ty.as_input(), self.operand(value));
        match x {
            Operand::Immediate(_, bits) => Operand::Immediate(to, to.truncate(bits)),
            _ if from.is_signed() == to.is_signed() => x,
            _ => self.extended(to, x),
        }
    }
}
