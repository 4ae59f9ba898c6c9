//! What operations give for known operands. This is their meaning, for folding constants and for
//! deciding checks at a launch.

use crate::{Binary, Math, Op, Scalar};

impl Op {
    /// The bits of its result of type `ty`, from the `bits` of operands of which the first has the
    /// type `from`. Floats are only compared, negated and reinterpreted.
    pub fn evaluate(self, ty: Scalar, from: Scalar, bits: &[u64]) -> Option<u64> {
        let result = match (self, bits) {
            (Self::Select, &[test, then, otherwise]) => {
                return Some(if test != 0 { then } else { otherwise });
            }
            (Self::Uniform(_) | Self::Expect | Self::Bitcast, &[x]) => return Some(x),
            (Self::Negate, &[x]) => return Some(x ^ 1 << (ty.bits() - 1)),
            (Self::Binary(op), &[x, y]) if from.is_float() => {
                let float = |bits: u64| match from {
                    Scalar::F32 => f32::from_bits(bits as u32).into(),
                    _ => f64::from_bits(bits),
                };
                return compare(op, float(x), float(y)).map(u64::from);
            }
            _ if from.is_float() || ty.is_float() => return None,
            (Self::Not, &[x]) if ty == Scalar::Bool => (x == 0).into(),
            (Self::Not, &[x]) => (!x).into(),
            (Self::Convert, &[x]) if ty != Scalar::Bool => from.integer(x),
            (Self::Binary(op) | Self::Exact(op), &[x, y]) => {
                binary(op, from, from.integer(x), from.integer(y))?
            }
            (Self::Math(Math::Popcount), &[x]) => x.count_ones().into(),
            (Self::Math(Math::Clz), &[x]) => (x.leading_zeros() + ty.bits() - 64).into(),
            (Self::Math(Math::MulHi), &[x, y]) => {
                from.integer(x).wrapping_mul(from.integer(y)) >> ty.bits()
            }
            _ => return None,
        };
        Some(ty.truncate(result as u64))
    }
}

fn compare<T: PartialOrd>(op: Binary, x: T, y: T) -> Option<bool> {
    Some(match op {
        Binary::Eq => x == y,
        Binary::Ne => x != y,
        Binary::Lt => x < y,
        Binary::Le => x <= y,
        Binary::Gt => x > y,
        Binary::Ge => x >= y,
        _ => return None,
    })
}

/// The result before it wraps.
fn binary(op: Binary, ty: Scalar, x: i128, y: i128) -> Option<i128> {
    let is_shift = (0..ty.bits().into()).contains(&y);
    match op {
        Binary::Add => Some(x + y),
        Binary::Sub => Some(x - y),
        Binary::Mul => Some(x.wrapping_mul(y)),
        Binary::Div => x.checked_div(y),
        Binary::Rem => x.checked_rem(y),
        Binary::And => Some(x & y),
        Binary::Or => Some(x | y),
        Binary::Xor => Some(x ^ y),
        Binary::Shl => is_shift.then(|| x << y),
        Binary::Shr => is_shift.then(|| x >> y),
        _ => compare(op, x, y).map(i128::from),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    macro_rules! agrees {
        ($scalar:ident $ty:ty: $($op:ident $method:ident),*) => {
            let edges = [<$ty>::MIN, <$ty>::MIN + 1, 0, 1, 2, 7, !0, <$ty>::MAX / 2, <$ty>::MAX];
            for (x, y) in edges.into_iter().flat_map(|x| edges.map(|y| (x, y))) {
                let ty = Scalar::$scalar;
                let bits = |value: $ty| ty.truncate(value as u64);
                let of = |op, result| Op::Binary(op).evaluate(result, ty, &[bits(x), bits(y)]);
                $(assert_eq!(of(Binary::$op, ty), Some(bits(x.$method(y))), "{x}, {y}");)*
                assert_eq!(of(Binary::Div, ty), (y != 0).then(|| bits(x.wrapping_div(y))));
                assert_eq!(of(Binary::Rem, ty), (y != 0).then(|| bits(x.wrapping_rem(y))));
                assert_eq!(of(Binary::Lt, Scalar::Bool), Some((x < y).into()));
                let shifted = u32::try_from(i128::from(y)).ok().and_then(|y| x.checked_shr(y));
                assert_eq!(of(Binary::Shr, ty), shifted.map(bits));
            }
        };
    }

    #[test]
    fn integers_are_computed_as_in_rust() {
        agrees!(I8 i8: Add wrapping_add, Sub wrapping_sub, Mul wrapping_mul);
        agrees!(U32 u32: Add wrapping_add, Sub wrapping_sub, Mul wrapping_mul);
        agrees!(I64 i64: Add wrapping_add, Sub wrapping_sub, Mul wrapping_mul);
        agrees!(U64 u64: Add wrapping_add, Sub wrapping_sub, Mul wrapping_mul);
    }

    #[test]
    fn a_nan_is_only_unequal() {
        let nan = [f32::NAN.to_bits().into(); 2];
        let of = |op| Op::Binary(op).evaluate(Scalar::Bool, Scalar::F32, &nan);
        assert_eq!([Binary::Le, Binary::Eq, Binary::Ne].map(of), [Some(0), Some(0), Some(1)]);
    }
}
