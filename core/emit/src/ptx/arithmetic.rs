//! Operators and functions on scalars.
//!
//! An operation on floats states its rounding, which forbids the driver to fuse it with another.
//! Under `fast_math` it states none.

use usm_ir::{Binary, Estimate, Math, Op, Scalar, Value};

use super::registers::arithmetic_type;
use super::{Class, Operand, Writer, compute};

fn comparison(op: Binary) -> Option<&'static str> {
    Some(match op {
        Binary::Eq => "eq",
        Binary::Ne => "ne",
        Binary::Lt => "lt",
        Binary::Le => "le",
        Binary::Gt => "gt",
        Binary::Ge => "ge",
        _ => return None,
    })
}

fn mnemonic(op: impl std::fmt::Debug) -> String {
    format!("{op:?}").to_lowercase()
}

impl Writer<'_> {
    /// Whether it may be done approximately, and with subnormals flushed.
    fn is_fast(&self, ty: Scalar) -> bool {
        self.kernel.fast_math && ty == Scalar::F32
    }

    pub(super) fn negate(&mut self, ty: Scalar, value: Value) -> Operand {
        let (x, name) = (self.operand(value), arithmetic_type(ty));
        compute!(self, Class::of(ty), "neg.{name}", "{x}")
    }

    pub(super) fn not(&mut self, ty: Scalar, value: Value) -> Operand {
        let (x, class, bits) = (self.operand(value), Class::of(ty), Class::of(ty).bits());
        match ty {
            Scalar::U8 | Scalar::U16 => compute!(self, class, "xor.b32", "{x}, {}", ty.limits().1),
            _ => compute!(self, class, "not.{bits}", "{x}"),
        }
    }

    pub(super) fn binary(&mut self, op: Binary, left: Value, right: Value) -> Operand {
        let ty = self.kernel[left].ty.as_input();
        if let Some(product) = self.wide_product(op, left, right) {
            return product;
        }
        let x = self.operand(left);
        let y = if matches!(op, Binary::Shl | Binary::Shr) {
            self.low_half(right)
        } else {
            self.operand(right)
        };
        match ty {
            Scalar::Bool => self.on_truths(op, x, y),
            _ if ty.is_float() => self.on_floats(op, ty, x, y),
            _ => self.on_integers(op, ty, x, y),
        }
    }

    /// A 64-bit product of two words, if it is one.
    fn wide_product(&mut self, op: Binary, left: Value, right: Value) -> Option<Operand> {
        (op == Binary::Mul).then_some(())?;
        let ty = self.narrow_form(left).or(self.narrow_form(right))?.1;
        let [x, y] = [left, right].map(|factor| match self.kernel[factor].op {
            Op::Constant(bits) => {
                (i128::from(bits) <= ty.limits().1).then_some(Operand::Immediate(ty, bits))
            }
            _ => self.narrow_form(factor).filter(|(_, own)| *own == ty).map(|(word, _)| word),
        });
        let (x, y, name) = (x?, y?, arithmetic_type(ty));
        Some(compute!(self, Class::Long, "mul.wide.{name}", "{x}, {y}"))
    }

    fn on_truths(&mut self, op: Binary, x: Operand, y: Operand) -> Operand {
        if op.compares() {
            let [x, y] = [x, y].map(|truth| self.number_of(truth, Scalar::U32));
            return self.on_integers(op, Scalar::U32, x, y);
        }
        let name = mnemonic(op);
        compute!(self, Class::Predicate, "{name}.pred", "{x}, {y}")
    }

    pub(super) fn on_integers(
        &mut self,
        op: Binary,
        ty: Scalar,
        x: Operand,
        y: Operand,
    ) -> Operand {
        use Binary::{Add, And, Mul, Or, Shl, Sub, Xor};
        let (class, name) = (Class::of(ty), mnemonic(op));
        let (bits, number) = (class.bits(), arithmetic_type(ty));
        let result = match (op, comparison(op)) {
            (_, Some(test)) => compute!(self, Class::Predicate, "setp.{test}.{number}", "{x}, {y}"),
            (And | Or | Xor | Shl, _) => compute!(self, class, "{name}.{bits}", "{x}, {y}"),
            (Mul, _) => compute!(self, class, "mul.lo.{number}", "{x}, {y}"),
            _ => compute!(self, class, "{name}.{number}", "{x}, {y}"),
        };
        if matches!(op, Add | Sub | Mul | Shl) { self.extended(ty, result) } else { result }
    }

    fn on_floats(&mut self, op: Binary, ty: Scalar, x: Operand, y: Operand) -> Operand {
        let (class, name, number) = (Class::of(ty), mnemonic(op), arithmetic_type(ty));
        if let Some(test) = comparison(op) {
            let unordered = if op == Binary::Ne { "u" } else { "" };
            return compute!(self, Class::Predicate, "setp.{test}{unordered}.{number}", "{x}, {y}");
        }
        let manner = match (op, self.is_fast(ty)) {
            (Binary::Div, true) => ".approx.ftz",
            (_, true) => ".ftz",
            _ if self.kernel.fast_math && op != Binary::Div => "",
            _ => ".rn",
        };
        let one = if ty == Scalar::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
        if op == Binary::Div && x == Operand::Immediate(ty, one) {
            return compute!(self, class, "rcp{manner}.{number}", "{y}");
        }
        compute!(self, class, "{name}{manner}.{number}", "{x}, {y}")
    }

    pub(super) fn math(&mut self, function: Math, ty: Scalar, operands: &[Value]) -> Operand {
        let (class, number) = (Class::of(ty), arithmetic_type(ty));
        let mut operands = Vec::from_iter(operands.iter().map(|&operand| self.operand(operand)));
        operands[0] = self.in_register(operands[0]);
        if let Math::Popcount | Math::Clz = function {
            let (name, bits) = (if function == Math::Clz { "clz" } else { "popc" }, class.bits());
            let count = compute!(self, Class::Word, "{name}.{bits}", "{}", operands[0]);
            return match class {
                Class::Long => compute!(self, class, "cvt.u64.u32", "{count}"),
                _ => count,
            };
        }
        let name = match function {
            Math::Ceil => &format!("cvt.rpi.{number}"),
            Math::Floor => &format!("cvt.rmi.{number}"),
            Math::Rint => &format!("cvt.rni.{number}"),
            Math::Trunc => &format!("cvt.rzi.{number}"),
            Math::Copysign => {
                operands.reverse();
                "copysign"
            }
            Math::Fabs => "abs",
            Math::Fma if self.is_fast(ty) => "fma.rn.ftz",
            Math::Fma => "fma.rn",
            Math::Fmax => "max",
            Math::Fmin => "min",
            Math::Sqrt if self.is_fast(ty) => "sqrt.approx.ftz",
            Math::Sqrt => "sqrt.rn",
            Math::MulHi => "mul.hi",
            _ => unreachable!("the compiler writes out {function:?} for a device with estimates"),
        };
        let operands = Vec::from_iter(operands.iter().map(Operand::to_string)).join(", ");
        compute!(self, class, "{name}.{number}", "{operands}")
    }

    pub(super) fn estimate(&mut self, function: Estimate, ty: Scalar, value: Value) -> Operand {
        let name = match function {
            Estimate::Exp2 => "ex2",
            Estimate::Log2 => "lg2",
            Estimate::Sin => "sin",
            Estimate::Cos => "cos",
            Estimate::Recip => "rcp",
            Estimate::Rsqrt => "rsqrt",
        };
        let (x, number) = (self.operand(value), arithmetic_type(ty));
        compute!(self, Class::of(ty), "{name}.approx.ftz.{number}", "{x}")
    }

    pub(super) fn select(&mut self, ty: Scalar, operands: &[Value]) -> Operand {
        let [test, x, y] = [0, 1, 2].map(|nth| self.operand(operands[nth]));
        if ty != Scalar::Bool {
            let number = arithmetic_type(ty);
            return compute!(self, Class::of(ty), "selp.{number}", "{x}, {y}, {test}");
        }
        let otherwise = compute!(self, Class::Predicate, "not.pred", "{test}");
        let [x, y] =
            [(test, x), (otherwise, y)].map(|(when, arm)| self.on_truths(Binary::And, when, arm));
        self.on_truths(Binary::Or, x, y)
    }
}
