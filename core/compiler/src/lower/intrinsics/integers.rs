//! The methods of integers, from wrapping operations and three functions of 32 and 64 bits.

use super::{Lowerer, Val};
use crate::lower::operators::{arithmetic, division_overflows};
use usm_ir::{Binary, Builder, Math, Scalar, Value};
use usm_language::twin::Record;

impl Lowerer<'_> {
    pub(super) fn integer_method(&self, name: &str, x: Value, arguments: &[Value]) -> Option<Val> {
        let b = self.b;
        if let (Some((family, operation)), &[y]) = (name.split_once('_'), arguments)
            && matches!(family, "wrapping" | "saturating" | "checked" | "overflowing")
            && let Some((wrapped, overflowed)) =
                overflowing(b, operation, x, y, family == "checked")
        {
            return Some(match family {
                "wrapping" => self.plain(wrapped),
                "checked" => self.option(b.not(overflowed), self.plain(wrapped)),
                "overflowing" => {
                    Val::record(Record::Tuple, [wrapped, overflowed].map(|v| self.plain(v)))
                }
                _ => self.plain(saturate(b, operation, x, y, wrapped, overflowed)),
            });
        }
        let value = match *arguments {
            [] => unary(b, name, x).or_else(|| bit_pattern(b, name, x))?,
            [y] => binary(b, name, x, y)?,
            _ => return None,
        };
        Some(self.plain(value))
    }
}

fn is_negative(b: &Builder, x: Value) -> Value {
    if b.scalar(x).is_signed() { b.lt(x, b.like(x, 0)) } else { b.boolean(false) }
}

/// The wrapped result, and whether it overflowed. A zero divisor counts as that if `forgiving`.
fn overflowing(
    b: &Builder,
    operation: &str,
    x: Value,
    y: Value,
    forgiving: bool,
) -> Option<(Value, Value)> {
    let (ty, zero) = (b.scalar(x), b.like(x, 0));
    Some(match operation {
        "add" => {
            let sum = b.add(x, y);
            (sum, b.ne(b.lt(sum, x), is_negative(b, y)))
        }
        // Proofs can use this form.
        "sub" if !ty.is_signed() => (b.sub(x, y), b.lt(x, y)),
        "sub" => {
            let difference = b.sub(x, y);
            (difference, b.ne(b.gt(difference, x), is_negative(b, y)))
        }
        "mul" => {
            let product = b.mul(x, y);
            (
                product,
                b.ne(high_half(b, x, y), b.select(is_negative(b, product), b.like(x, -1), zero)),
            )
        }
        "div" | "rem" => {
            let mut overflowed = division_overflows(b, x, y);
            if forgiving {
                overflowed = b.or(overflowed, b.eq(y, zero));
            }
            let op = if operation == "div" { Binary::Div } else { Binary::Rem };
            (arithmetic(b, op, x, b.select(overflowed, b.number(ty, 1), y)), overflowed)
        }
        _ => return None,
    })
}

fn saturate(
    b: &Builder,
    operation: &str,
    x: Value,
    y: Value,
    wrapped: Value,
    overflowed: Value,
) -> Value {
    let (least, greatest) = b.scalar(x).limits();
    let downwards = match operation {
        "add" => is_negative(b, y),
        "sub" => b.not(is_negative(b, y)),
        _ => b.ne(is_negative(b, x), is_negative(b, y)),
    };
    b.select(overflowed, b.select(downwards, b.like(x, least), b.like(x, greatest)), wrapped)
}

fn high_half(b: &Builder, x: Value, y: Value) -> Value {
    let ty = b.scalar(x);
    if ty.bytes() < 4 {
        let wide = if ty.is_signed() { Scalar::I32 } else { Scalar::U32 };
        let product = b.mul(b.convert(x, wide), b.convert(y, wide));
        return b.convert(b.shr(product, b.like(product, ty.bits().into())), ty);
    }
    let unsigned = b.convert(b.math(Math::MulHi, &[x, y].map(|v| b.convert(v, ty.unsigned()))), ty);
    // Read without its sign, a negative factor is too large by two to the power of the width.
    let excess = |factor, other| b.select(is_negative(b, factor), other, b.like(x, 0));
    b.sub(b.sub(unsigned, excess(x, y)), excess(y, x))
}

/// `base` to the power of a `U32`, by squaring, in the order that the host multiplies in.
pub(super) fn power(
    b: &Builder,
    base: Value,
    exponent: Value,
    multiply: impl Fn(Value, Value) -> Value,
) -> Value {
    let (zero, one) = (b.like(exponent, 0), b.like(exponent, 1));
    let [result, square, rest] =
        [("power", b.like(base, 1)), ("square", base), ("exponent", exponent)]
            .map(|(name, value)| b.variable_with(name, value));
    b.repeat(|label| {
        let (bits, factor) = (b.load(rest), b.load(square));
        b.when(b.ne(b.and(bits, one), zero), || b.store(result, multiply(b.load(result), factor)));
        b.break_if(b.le(bits, one), label);
        b.store(rest, b.shr(bits, one));
        b.store(square, multiply(factor, factor));
    });
    b.load(result)
}

fn unary(b: &Builder, name: &str, x: Value) -> Option<Value> {
    let (ty, zero, one) = (b.scalar(x), b.like(x, 0), b.like(x, 1));
    let magnitude = || b.select(is_negative(b, x), b.negate(x), x);
    let unless_least =
        |value| b.select(b.eq(x, b.like(x, ty.limits().0)), b.like(x, ty.limits().1), value);
    Some(match name {
        "abs" | "wrapping_abs" => magnitude(),
        "unsigned_abs" => b.convert(magnitude(), ty.unsigned()),
        "saturating_abs" => unless_least(magnitude()),
        "wrapping_neg" => b.negate(x),
        "saturating_neg" => unless_least(b.negate(x)),
        "signum" => b.sub(b.convert(b.gt(x, zero), ty), b.convert(b.lt(x, zero), ty)),
        "is_positive" => b.gt(x, zero),
        "is_negative" => b.lt(x, zero),
        "cast_signed" => b.convert(x, ty.signed()),
        "cast_unsigned" => b.convert(x, ty.unsigned()),
        "is_power_of_two" => b.and(b.ne(x, zero), b.eq(b.and(x, b.sub(x, one)), zero)),
        "next_power_of_two" => {
            let unused = bit_pattern(b, "leading_zeros", b.sub(x, one))?;
            b.select(
                b.le(x, one),
                one,
                b.add(arithmetic(b, Binary::Shr, b.like(x, -1), unused), one),
            )
        }
        "ilog2" => {
            b.check(b.gt(x, zero), "argument of integer logarithm must be positive", &[]);
            b.sub(
                b.constant(Scalar::U32, u64::from(ty.bits()) - 1),
                bit_pattern(b, "leading_zeros", x)?,
            )
        }
        _ => return None,
    })
}

fn bit_pattern(b: &Builder, name: &str, x: Value) -> Option<Value> {
    let ty = b.scalar(x);
    let word = ty.word();
    let apply = |function, x| {
        b.convert(b.math(function, &[b.convert(b.convert(x, ty.unsigned()), word)]), Scalar::U32)
    };
    // Swaps neighbouring runs of bits, for each length of run from `shortest` up.
    let mirror = |shortest: u32| {
        let runs = (shortest.ilog2()..ty.bits().ilog2()).map(|power| 1u32 << power);
        let mirrored = runs.fold(b.convert(x, ty.unsigned()), |bits, run| {
            let (mask, run) =
                (b.like(bits, (u64::MAX / ((1 << run) + 1)).into()), b.like(bits, run.into()));
            b.or(b.shl(b.and(bits, mask), run), b.and(b.shr(bits, run), mask))
        });
        b.convert(mirrored, ty)
    };
    Some(match name {
        "count_ones" => apply(Math::Popcount, x),
        "count_zeros" => apply(Math::Popcount, b.not(x)),
        "leading_zeros" => match b.known(x) {
            // So a loop over the levels of a tree, `0..size.ilog2()`, is known to be short.
            Some(bits) => b.constant(Scalar::U32, (bits.leading_zeros() + ty.bits() - 64).into()),
            None => {
                let widening = b.constant(Scalar::U32, (word.bits() - ty.bits()).into());
                b.sub(apply(Math::Clz, x), widening)
            }
        },
        "leading_ones" => bit_pattern(b, "leading_zeros", b.not(x))?,
        "trailing_zeros" => apply(Math::Popcount, b.and(b.not(x), b.sub(x, b.like(x, 1)))),
        "trailing_ones" => bit_pattern(b, "trailing_zeros", b.not(x))?,
        "swap_bytes" => mirror(8),
        "reverse_bits" => mirror(1),
        _ => return None,
    })
}

fn binary(b: &Builder, name: &str, x: Value, y: Value) -> Option<Value> {
    let (ty, zero, one) = (b.scalar(x), b.like(x, 0), b.like(x, 1));
    let [quotient, remainder] =
        [Binary::Div, Binary::Rem].map(|op| move || arithmetic(b, op, x, y));
    let rotate = |left| {
        let bits = b.convert(x, ty.unsigned());
        b.convert(
            b.or(
                arithmetic(b, Binary::Shl, bits, left),
                arithmetic(b, Binary::Shr, bits, b.negate(left)),
            ),
            ty,
        )
    };
    Some(match name {
        "wrapping_shl" => arithmetic(b, Binary::Shl, x, y),
        "wrapping_shr" => arithmetic(b, Binary::Shr, x, y),
        "wrapping_add_signed" => b.add(x, b.convert(y, ty)),
        "rotate_left" => rotate(y),
        "rotate_right" => rotate(b.negate(y)),
        "mul_hi" => high_half(b, x, y),
        "pow" | "wrapping_pow" => power(b, x, y, |left, right| b.mul(left, right)),
        "saturating_pow" => power(b, x, y, |left, right| {
            let (wrapped, overflowed) =
                overflowing(b, "mul", left, right, false).expect("`mul` is known");
            saturate(b, "mul", left, right, wrapped, overflowed)
        }),
        "abs_diff" => b.convert(b.select(b.lt(x, y), b.sub(y, x), b.sub(x, y)), ty.unsigned()),
        "div_euclid" => {
            let quotient = quotient();
            let adjusted = b.select(is_negative(b, y), b.add(quotient, one), b.sub(quotient, one));
            b.select(is_negative(b, remainder()), adjusted, quotient)
        }
        "rem_euclid" => {
            let remainder = remainder();
            b.select(is_negative(b, remainder), b.add(remainder, unary(b, "abs", y)?), remainder)
        }
        "div_ceil" => b.add(quotient(), b.convert(b.ne(remainder(), zero), ty)),
        "next_multiple_of" => {
            let remainder = remainder();
            b.select(b.eq(remainder, zero), x, b.add(x, b.sub(y, remainder)))
        }
        "is_multiple_of" => {
            let by_zero = b.eq(y, zero);
            b.eq(b.select(by_zero, x, b.rem(x, b.select(by_zero, one, y))), zero)
        }
        _ => return None,
    })
}
