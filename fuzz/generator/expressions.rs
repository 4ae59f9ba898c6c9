//! Expressions of a given type. Each can have a method called on it without more parentheses.

use crate::grammar::{idioms, values};
use crate::program::Generator;
use crate::scope::Access;
use crate::types::Ty;

impl Generator {
    pub(crate) fn expression(&mut self, ty: &Ty) -> String {
        // Any operand may change the hash, which shows when it was computed.
        if self.chance(6) {
            let mark = self.rng.u8(..);
            return format!("({{\nnote(hash, {mark}u8);\n({})\n}})", self.expression(ty));
        }
        if self.fuel <= 0 || self.chance(25) {
            return self.leaf(ty);
        }
        // Operands get only a share of the fuel, or the first would use it all.
        let kept = self.rng.i32(0..self.fuel);
        self.fuel -= kept + 1;
        let text = loop {
            let rules = self.rules_for(ty);
            let rule = self.pick(rules);
            if let Some(text) = self.fill(rule, ty) {
                break text;
            }
        };
        self.fuel += kept;
        text
    }

    fn rules_for(&mut self, ty: &Ty) -> &'static [&'static str] {
        if self.chance(22) {
            return match (ty, self.chance(50)) {
                (Ty::Int(_), true) => idioms::INTEGERS,
                (Ty::Float(_), true) => idioms::FLOATS,
                (Ty::Bool, true) => idioms::TRUTHS,
                _ => idioms::VALUES,
            };
        }
        let roll = self.rng.u8(..100);
        match (ty, roll) {
            (_, ..14) => values::CONTROL,
            (_, ..22) => values::ANY,
            (_, ..26) => values::ORDER,
            (Ty::Int(_) | Ty::Float(_), ..32) => values::NUMBER,
            (Ty::Int(_), ..38) => values::INFERRED,
            (Ty::Int(_), ..56) => values::INTEGER_OPERATORS,
            (Ty::Int("u32"), ..66) => values::BIT_COUNTS,
            (Ty::Int(_), ..76) => values::INTEGER_METHODS,
            (Ty::Int(_), ..88) => values::TO_INTEGER,
            (Ty::Int(_), _) if ty.is_signed() => values::SIGNED,
            (Ty::Int(_), _) => values::UNSIGNED,
            (Ty::Float("f16"), ..42) => values::TO_HALF,
            (Ty::Float(_), ..42) => values::TO_FLOAT,
            (Ty::Float(_), _) => values::FLOAT,
            (Ty::Bool, _) => values::BOOL,
            (Ty::Option(held), ..60) if matches!(**held, Ty::Int(_)) => values::CHECKED,
            (Ty::Option(_), _) => values::OPTION,
            (Ty::Vector(element, _), ..45) if matches!(**element, Ty::Float(_)) => {
                values::FLOAT_VECTOR
            }
            (Ty::Vector(..), ..85) => values::VECTOR,
            (Ty::Array(..), ..35) => values::ARRAY,
            (Ty::Fixed, ..85) => values::FIXED,
            (Ty::Record, ..70) => values::RECORD,
            _ => &["$Parts"],
        }
    }

    fn leaf(&mut self, ty: &Ty) -> String {
        let is_scalar = matches!(ty, Ty::Bool | Ty::Int(_) | Ty::Float(_));
        if is_scalar && self.chance(15) {
            return self.literal(ty);
        }
        match (self.place(Access::Read, &|other| other == ty), ty) {
            (Some(place), _) => place.text,
            (None, Ty::Bool) => self.fill_surely("$Freeze($N < $N)", ty),
            (None, Ty::Option(_)) => self.fill_surely("$bool.then_some($H)", ty),
            (None, _) => self.parts(ty),
        }
    }

    pub(crate) fn parts(&mut self, ty: &Ty) -> String {
        let parts: Vec<_> = ty.parts().iter().map(|(_, part)| self.expression(part)).collect();
        ty.assemble(&parts)
    }

    /// An expression that any value of `ty` can be divided by, unless the kernel may fault.
    pub(crate) fn divisor(&mut self, ty: &Ty) -> String {
        let value = self.expression(ty);
        match ty {
            Ty::Int(_) if self.dares() => value,
            Ty::Int(_) if ty.is_signed() && self.chance(60) => format!("({value} & !2 | 1)"),
            Ty::Int(_) => format!("{value}.max(1)"),
            _ => value,
        }
    }
}
