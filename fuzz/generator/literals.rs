//! Constant expressions and patterns, which favour small and extreme values.

use crate::program::Generator;
use crate::types::Ty;

impl Generator {
    fn integer(&mut self, ty: &Ty) -> i128 {
        let bits: u32 = ty.to_string()[1..].parse().unwrap_or(64);
        let least = if ty.is_signed() { -1 << (bits - 1) } else { 0 };
        let (greatest, power) = (least + (1 << bits) - 1, 1 << self.rng.u32(..bits));
        let value = match self.rng.u8(..8) {
            0 => self.pick(&[least, least + 1, greatest - 1, greatest, bits.into()]),
            1 => power - self.rng.i128(0..2),
            2 => self.rng.i128(least..=greatest),
            _ => self.rng.i128(least.max(-4)..9),
        };
        value.min(greatest)
    }

    fn float(&mut self, name: &str) -> String {
        if self.chance(15) {
            let constants =
                ["NAN", "INFINITY", "NEG_INFINITY", "MAX", "MIN", "MIN_POSITIVE", "EPSILON"];
            return format!("{name}::{}", self.pick(&constants));
        }
        let value =
            self.pick(&[0.0, 0.1, 0.5, 1.0, 1.5, 2.5, 3.0, 255.5, 1e-7, 2147483648.0, 1e19]);
        let sign = self.pick(&["", "", "-"]);
        match name {
            "f16" => {
                format!("f16::from_bits({:#x})", self.rng.u16(..0x7c00) | self.rng.u16(..2) << 15)
            }
            _ => format!("({sign}{value:?}{name})"),
        }
    }

    pub(crate) fn literal(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Bool => self.rng.bool().to_string(),
            Ty::Int(name) => match self.integer(ty) {
                value @ 0.. => format!("{value}{name}"),
                value => format!("({value}{name})"),
            },
            Ty::Float(name) => self.float(name),
            Ty::Option(held) if self.chance(30) => format!("None::<{held}>"),
            Ty::Option(held) => format!("Some({})", self.literal(held)),
            _ => {
                let parts: Vec<_> = ty.parts().iter().map(|(_, ty)| self.literal(ty)).collect();
                ty.assemble(&parts)
            }
        }
    }

    /// Declares a constant, and returns its name.
    pub(crate) fn constant(&mut self, prefix: &str, ty: &Ty) -> String {
        let (name, value) = (self.fresh(prefix), self.literal(ty));
        self.items += &format!("const {name}: {ty} = {value};\n\n");
        name
    }

    /// A pattern that some values of an integer type match.
    pub(crate) fn integer_pattern(&mut self, ty: &Ty) -> String {
        let (a, b) = (self.integer(ty), self.integer(ty));
        let (low, high) = (a.min(b), a.max(b));
        match self.rng.u8(..7) {
            0 => self.constant("CASE_", ty),
            1 => format!("({a} | {b})"),
            2 => format!("({high}..)"),
            3 => format!("(..={low} | {high})"),
            4 if low < high => format!("{low}..{high}"),
            _ => format!("{low}..={high}"),
        }
    }
}
