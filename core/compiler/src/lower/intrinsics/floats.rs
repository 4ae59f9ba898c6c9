//! The methods of floats.

use std::f64::consts::PI;

use super::{Lowerer, Val};
use usm_ir::{Builder, Math, Scalar, Value};
use usm_language::twin::Record;

/// The methods that are one function of the C library.
fn library_function(name: &str) -> Option<Math> {
    use Math::*;
    Some(match name {
        "abs" => Fabs,
        "floor" => Floor,
        "ceil" => Ceil,
        "round" => Round,
        "round_ties_even" => Rint,
        "trunc" => Trunc,
        "copysign" => Copysign,
        "mul_add" => Fma,
        "sqrt" => Sqrt,
        "rsqrt" => Rsqrt,
        "cbrt" => Cbrt,
        "hypot" => Hypot,
        "powf" => Pow,
        "exp" => Exp,
        "exp2" => Exp2,
        "exp_m1" => Expm1,
        "ln" => Log,
        "log2" => Log2,
        "log10" => Log10,
        "ln_1p" => Log1p,
        "erf" => Erf,
        "erfc" => Erfc,
        "sin" => Sin,
        "cos" => Cos,
        "tan" => Tan,
        "asin" => Asin,
        "acos" => Acos,
        "atan" => Atan,
        "atan2" => Atan2,
        "sinh" => Sinh,
        "cosh" => Cosh,
        "tanh" => Tanh,
        "asinh" => Asinh,
        "acosh" => Acosh,
        "atanh" => Atanh,
        _ => return None,
    })
}

impl Lowerer<'_> {
    pub(super) fn float_method(&self, name: &str, x: Value, arguments: &[Value]) -> Option<Val> {
        let (b, ty) = (self.b, self.b.scalar(x));
        if let Some(function) = library_function(name) {
            return Some(self.plain(b.math(function, &[&[x], arguments].concat())));
        }
        Some(self.plain(match name {
            "sin_cos" => {
                return Some(Val::record(
                    Record::Tuple,
                    [Math::Sin, Math::Cos].map(|f| self.plain(b.math(f, &[x]))),
                ));
            }
            "to_bits" => b.bitcast(x, ty.unsigned()),
            "to_f32" => b.convert(x, Scalar::F32),
            "to_f64" => b.convert(x, Scalar::F64),
            _ if name.starts_with("is_") => classify(b, name, x)?,
            _ => {
                let widen = |&v: &Value| {
                    if b.scalar(v) == Scalar::F16 { b.convert(v, Scalar::F32) } else { v }
                };
                b.convert(
                    compose(b, name, widen(&x), &arguments.iter().map(widen).collect::<Vec<_>>())?,
                    ty,
                )
            }
        }))
    }
}

/// Looks at the bits, so that the answer is right under `fast_math` too.
fn classify(b: &Builder, name: &str, x: Value) -> Option<Value> {
    let ty = b.scalar(x);
    let (bits, mantissa) = (b.bitcast(x, ty.signed()), [10, 23, 52][ty.bytes() / 4]);
    let greatest = ty.signed().limits().1;
    let magnitude = b.and(bits, b.like(bits, greatest));
    let [zero, normal, infinite] =
        [0, 1 << mantissa, greatest >> mantissa << mantissa].map(|n| b.like(bits, n));
    Some(match name {
        "is_nan" => b.gt(magnitude, infinite),
        "is_infinite" => b.eq(magnitude, infinite),
        "is_finite" => b.lt(magnitude, infinite),
        "is_normal" => b.and(b.ge(magnitude, normal), b.lt(magnitude, infinite)),
        "is_subnormal" => b.and(b.ne(magnitude, zero), b.lt(magnitude, normal)),
        "is_sign_positive" => b.ge(bits, zero),
        "is_sign_negative" => b.lt(bits, zero),
        _ => return None,
    })
}

/// The methods that take several operations, on `F32` or `F64`.
fn compose(b: &Builder, name: &str, x: Value, arguments: &[Value]) -> Option<Value> {
    let (ty, zero, one) = (b.scalar(x), b.like(x, 0), b.like(x, 1));
    let single = ty == Scalar::F32;
    Some(match (name, arguments) {
        ("fract", []) => b.sub(x, b.math(Math::Trunc, &[x])),
        ("recip", []) => b.div(one, x),
        ("signum", []) => b.select(b.ne(x, x), x, b.math(Math::Copysign, &[one, x])),
        ("to_degrees", []) => b.mul(x, b.float(ty, 180.0 / PI)),
        ("to_radians", []) => {
            b.mul(x, b.float(ty, if single { 1f32.to_radians().into() } else { PI / 180.0 }))
        }
        ("log", &[base]) => b.div(b.math(Math::Log, &[x]), b.math(Math::Log, &[base])),
        ("rem_euclid", &[y]) => {
            let remainder = b.rem(x, y);
            b.select(b.lt(remainder, zero), b.add(remainder, b.math(Math::Fabs, &[y])), remainder)
        }
        ("div_euclid", &[y]) => {
            let quotient = b.math(Math::Trunc, &[b.div(x, y)]);
            let adjusted = b.select(b.gt(y, zero), b.sub(quotient, one), b.add(quotient, one));
            b.select(b.lt(b.rem(x, y), zero), adjusted, quotient)
        }
        ("powi", &[n]) => {
            let negative = b.lt(n, b.like(n, 0));
            let exponent = b.convert(b.select(negative, b.negate(n), n), Scalar::U32);
            let power = super::integers::power(b, x, exponent, |left, right| b.mul(left, right));
            b.select(negative, b.div(one, power), power)
        }
        _ => return None,
    })
}
