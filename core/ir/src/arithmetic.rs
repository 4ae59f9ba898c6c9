//! Scalars: constants, operators and conversions, folded where the operands are known.

use crate::{Binary, Builder, Combine, Math, Op, Scalar, Value};

macro_rules! operators {
    ($($name:ident $op:ident),*) => {$(
        #[doc = concat!("[`Binary::", stringify!($op), "`].")]
        pub fn $name(&self, left: Value, right: Value) -> Value {
            self.binary(Binary::$op, left, right)
        }
    )*};
}

impl Builder {
    operators!(add Add, sub Sub, mul Mul, div Div, rem Rem, and And, or Or, xor Xor, shl Shl, shr Shr);
    operators!(eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge);

    /// The scalar with the low ones of these bits.
    pub fn constant(&self, ty: Scalar, bits: u64) -> Value {
        self.define(ty, Op::Constant(ty.truncate(bits)), &[])
    }

    /// A truth value.
    pub fn boolean(&self, value: bool) -> Value {
        self.constant(Scalar::Bool, value.into())
    }

    /// A `usize`.
    pub fn size(&self, value: usize) -> Value {
        self.constant(Scalar::U64, value as u64)
    }

    /// The float that is nearest to `value`.
    pub fn float(&self, ty: Scalar, value: f64) -> Value {
        self.constant(
            ty,
            match ty {
                Scalar::F16 => half::f16::from_f64(value).to_bits().into(),
                Scalar::F32 => (value as f32).to_bits().into(),
                _ => value.to_bits(),
            },
        )
    }

    /// A whole number of any type. An integer wraps.
    pub fn number(&self, ty: Scalar, value: i128) -> Value {
        if ty.is_float() { self.float(ty, value as f64) } else { self.constant(ty, value as u64) }
    }

    /// A whole number of the type of `model`.
    pub fn like(&self, model: Value, value: i128) -> Value {
        self.number(self.scalar(model), value)
    }

    /// An operator on scalars of one type. For `F16` it is that of `F32`, rounded.
    pub fn binary(&self, op: Binary, left: Value, right: Value) -> Value {
        let ty = self.scalar(left);
        assert_eq!(ty, self.scalar(right), "the operands of {op:?} differ");
        if ty == Scalar::F16 {
            let result =
                self.binary(op, self.convert(left, Scalar::F32), self.convert(right, Scalar::F32));
            return if op.compares() { result } else { self.convert(result, ty) };
        }
        if ty.is_float() && op == Binary::Rem {
            return self.math(Math::Fmod, &[left, right]);
        }
        let folded = if ty.is_float() { None } else { self.fold(op, left, right) };
        let result = if op.compares() { Scalar::Bool } else { ty };
        folded.unwrap_or_else(|| self.define(result, Op::Binary(op), &[left, right]))
    }

    /// The result of an operator on integers or truth values, if it takes no operation.
    pub fn fold(&self, op: Binary, left: Value, right: Value) -> Option<Value> {
        use Binary::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        let ty = self.scalar(left);
        let truth = ty == Scalar::Bool;
        Some(match (op, self.known(left), self.known(right)) {
            (_, Some(a), Some(b)) => {
                let result = if op.compares() { Scalar::Bool } else { ty };
                self.constant(result, Op::Binary(op).evaluate(result, ty, &[a, b])?)
            }
            (Add | Sub | Or | Xor | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => left,
            (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) => right,
            (Mul | And, Some(0), _) | (Mul | And, _, Some(0)) | (Rem, _, Some(1)) => {
                self.number(ty, 0)
            }
            (And, Some(1), _) | (Or, _, Some(1)) if truth => right,
            (And, _, Some(1)) | (Or, Some(1), _) if truth => left,
            _ => return None,
        })
    }

    /// `!`.
    pub fn not(&self, value: Value) -> Value {
        match (self.scalar(value), self.known(value)) {
            (Scalar::Bool, Some(bits)) => self.boolean(bits == 0),
            (ty, _) => self.define(ty, Op::Not, &[value]),
        }
    }

    /// `-`, which wraps.
    pub fn negate(&self, value: Value) -> Value {
        match self.scalar(value) {
            Scalar::F16 => {
                let sign = self.constant(Scalar::U16, 0x8000);
                self.bitcast(self.xor(self.bitcast(value, Scalar::U16), sign), Scalar::F16)
            }
            ty if ty.is_float() => self.define(ty, Op::Negate, &[value]),
            _ => self.sub(self.like(value, 0), value),
        }
    }

    /// A function of operands of one type. For `F16` it is that of `F32`, rounded.
    pub fn math(&self, function: Math, operands: &[Value]) -> Value {
        let ty = self.scalar(operands[0]);
        let wide = if ty == Scalar::F16 { Scalar::F32 } else { ty };
        let operands: Vec<_> =
            operands.iter().map(|&operand| self.convert(operand, wide)).collect();
        self.convert(self.define(wide, Op::Math(function), &operands), ty)
    }

    /// The same bits as another type of that size.
    pub fn bitcast(&self, value: Value, to: Scalar) -> Value {
        match self.scalar(value) {
            from if from == to => value,
            from if from.is_float() || to.is_float() => self.define(to, Op::Bitcast, &[value]),
            _ => self.convert(value, to),
        }
    }

    /// Rust's `as`.
    pub fn convert(&self, value: Value, to: Scalar) -> Value {
        let from = self.scalar(value);
        if from == to {
            value
        } else if (from == Scalar::F16 || to == Scalar::F16)
            && from != Scalar::F32
            && to != Scalar::F32
        {
            self.convert(self.convert(value, Scalar::F32), to)
        } else if from.is_float() && !to.is_float() {
            self.saturate(value, to)
        } else if let Some(bits) = self.known(value).filter(|_| !from.is_float() && to.is_integer())
        {
            self.number(to, from.integer(bits))
        } else {
            self.define(to, Op::Convert, &[value])
        }
    }

    fn saturate(&self, value: Value, to: Scalar) -> Value {
        let (least, greatest) = to.limits();
        // Both bounds are exact as floats: each is zero or a power of two.
        let (low, high) = (self.like(value, least), self.like(value, greatest + 1));
        let inside = self.and(self.ge(value, low), self.lt(value, high));
        let converted =
            self.define(to, Op::Convert, &[self.select(inside, value, self.like(value, 0))]);
        let floored = self.select(self.lt(value, low), self.number(to, least), converted);
        self.select(self.ge(value, high), self.number(to, greatest), floored)
    }

    /// Two values of a reduction, combined.
    pub fn combine(&self, how: Combine, left: Value, right: Value) -> Value {
        let float = self.scalar(left).is_float();
        match how {
            Combine::Add => self.add(left, right),
            Combine::Mul => self.mul(left, right),
            Combine::And => self.and(left, right),
            Combine::Or => self.or(left, right),
            Combine::Xor => self.xor(left, right),
            Combine::Min if float => self.math(Math::Fmin, &[left, right]),
            Combine::Max if float => self.math(Math::Fmax, &[left, right]),
            Combine::Min => self.select(self.lt(right, left), right, left),
            Combine::Max => self.select(self.lt(right, left), left, right),
        }
    }

    /// The value that changes nothing when it is combined with another.
    pub fn identity(&self, how: Combine, ty: Scalar) -> Value {
        match how {
            Combine::Add | Combine::Or | Combine::Xor => self.number(ty, 0),
            Combine::And => self.number(ty, -1),
            Combine::Mul => self.number(ty, 1),
            Combine::Min if ty.is_float() => self.float(ty, f64::INFINITY),
            Combine::Max if ty.is_float() => self.float(ty, f64::NEG_INFINITY),
            Combine::Min => self.number(ty, ty.limits().1),
            Combine::Max => self.number(ty, ty.limits().0),
        }
    }
}
