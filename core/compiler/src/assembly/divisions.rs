//! A GPU has no instruction that divides, and the driver's sequence takes some 20 for 32 bits and
//! 80 for 64. So a division by a constant becomes a product with its reciprocal, by the method of
//! Granlund and Montgomery, and a long one first looks whether its operands are short.

use usm_ir::{Binary, Block, Builder, Math, Op, Scalar, Statement, Value};

use super::constants::float;
use crate::Context;
use crate::rewrite::rewrite;

fn replace_divisions(
    b: &Builder,
    body: Block,
    by: impl Fn(Binary, Value, Value) -> Option<Value>,
) -> Block {
    rewrite(b, body, &mut |statement| match statement {
        Statement::Let(value)
            if let Op::Binary(op @ (Binary::Div | Binary::Rem)) = b.op(value)
                && let Some(result) = by(op, b.operands(value)[0], b.operands(value)[1]) =>
        {
            b.redefine(value, result);
        }
        other => b.emit(other),
    })
}

pub(crate) fn avoid_divisions(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    replace_divisions(b, body, |op, x, y| match b.scalar(x) {
        ty if ty.is_float() => Some(b.mul(x, reciprocal(b, y, context.options.fast_math)?)),
        _ => of_integers(b, op, x, y),
    })
}

/// The reciprocal of a constant float, if multiplying by it gives exactly the quotient, or if the
/// result `may_round` differently.
fn reciprocal(b: &Builder, divisor: Value, may_round: bool) -> Option<Value> {
    let (ty, number) = (b.scalar(divisor), float(b, divisor)?);
    let is_power_of_two = number.to_bits() << 12 == 0;
    let is_moderate = (1e-30..1e30).contains(&number.abs());
    (is_moderate && (is_power_of_two || may_round)).then(|| b.float(ty, 1.0 / number))
}

fn of_integers(b: &Builder, op: Binary, x: Value, y: Value) -> Option<Value> {
    let ty = b.scalar(x);
    let Some(divisor) = b.known(y).map(|bits| ty.integer(bits)).filter(|&divisor| divisor != 0)
    else {
        // A quotient and a remainder can then share one long division.
        return (op == Binary::Rem && ty.bytes() == 8).then(|| b.sub(x, b.mul(b.div(x, y), y)));
    };
    if op == Binary::Rem && !ty.is_signed() && divisor.count_ones() == 1 {
        return Some(b.and(x, b.like(x, divisor - 1)));
    }
    let word = ty.word();
    let quotient = match ty.is_signed() {
        true => signed_quotient(b, b.convert(x, word.signed()), divisor.unsigned_abs()),
        false => quotient(b, b.convert(x, word), divisor.unsigned_abs()),
    };
    let quotient = b.convert(if divisor < 0 { b.negate(quotient) } else { quotient }, ty);
    Some(if op == Binary::Rem { b.sub(x, b.mul(quotient, y)) } else { quotient })
}

/// The least `shift` for which `⌈2^(bits + shift) / divisor⌉` gives the right quotient of every number of
/// `precision` bits, and that factor. It has at most `precision + 1` bits.
fn factor(divisor: u128, bits: u32, precision: u32) -> (u128, u32) {
    let (mut below, mut rest) = ((1 << bits) / divisor, (1 << bits) % divisor);
    let mut shift = 0;
    while divisor - rest > 1 << (bits + shift - precision) {
        (below, rest, shift) = (2 * below + 2 * rest / divisor, 2 * rest % divisor, shift + 1);
    }
    (below + 1, shift)
}

fn quotient(b: &Builder, x: Value, divisor: u128) -> Value {
    let (bits, shr) =
        (b.scalar(x).bits(), |x: Value, count: u32| b.shr(x, b.like(x, count.into())));
    if divisor.is_power_of_two() {
        return shr(x, divisor.ilog2());
    }
    let (factor, shift) = factor(divisor, bits, bits);
    let high = b.math(Math::MulHi, &[x, b.like(x, factor as i128)]);
    match factor >> bits {
        0 => shr(high, shift),
        // The factor's top bit adds `x`, which has to be halved first.
        _ => shr(b.add(shr(b.sub(x, high), 1), high), shift - 1),
    }
}

/// As [`quotient`], for a signed `x`. It rounds towards zero.
fn signed_quotient(b: &Builder, x: Value, divisor: u128) -> Value {
    let (bits, shr) =
        (b.scalar(x).bits(), |x: Value, count: u32| b.shr(x, b.like(x, count.into())));
    let sign = shr(x, bits - 1);
    if divisor.is_power_of_two() {
        return shr(b.add(x, b.and(sign, b.like(x, divisor as i128 - 1))), divisor.ilog2());
    }
    let (factor, shift) = factor(divisor, bits, bits - 1);
    let high = b.math(Math::MulHi, &[x, b.like(x, factor as i128)]);
    // A factor with its top bit set was taken as negative.
    let high = if factor >> (bits - 1) == 0 { high } else { b.add(high, x) };
    b.sub(shr(high, shift), sign)
}

pub(crate) fn shorten_divisions(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    replace_divisions(b, body, |op, x, y| {
        let ty = b.scalar(x);
        (ty.is_integer() && ty.bytes() == 8).then_some(())?;
        let high = b.shr(b.convert(b.or(x, y), Scalar::U64), b.size(32));
        let (are_short, result) = (b.eq(high, b.size(0)), b.variable("quotient", ty));
        let [short, long] = [Scalar::U32, ty].map(|own| {
            b.capture(|| {
                b.store(result, b.convert(b.binary(op, b.convert(x, own), b.convert(y, own)), ty))
            })
            .0
        });
        b.emit(Statement::If(are_short, short, long));
        Some(b.load(result))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the code for a division by a constant gives.
    fn run(op: Binary, ty: Scalar, x: u64, y: u64) -> Option<u64> {
        fn evaluate(b: &Builder, value: Value) -> u64 {
            let operands = b.operands(value);
            b.known(value).unwrap_or_else(|| {
                let bits = Vec::from_iter(operands.iter().map(|&operand| evaluate(b, operand)));
                b.op(value).evaluate(b.scalar(value), b.scalar(operands[0]), &bits).unwrap()
            })
        }
        let b = &Builder::default();
        let hidden = b.define(ty, Op::Expect, &[b.constant(ty, x)]);
        of_integers(b, op, hidden, b.constant(ty, y)).map(|result| evaluate(b, result))
    }

    #[test]
    fn a_product_with_the_reciprocal_gives_the_quotient_and_the_remainder() {
        use Scalar::{I8, I16, I32, I64, U8, U16, U32, U64};
        for ty in [I8, U8, I16, U16, I32, U32, I64, U64] {
            let powers =
                (0..ty.bits()).flat_map(|power| [0, 1, 2].map(|n| (1u64 << power) + n - 1));
            let scattered = (1..40).map(|n: u64| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> n);
            let divisors =
                (1..30).chain(powers).chain(scattered).flat_map(|y| [y, y.wrapping_neg()]);
            for y in divisors.map(|y| ty.truncate(y)).filter(|&y| y != 0) {
                // A factor that is too coarse first fails just below the greatest multiple.
                let ((least, greatest), divisor) = (ty.limits(), ty.integer(y));
                let ends = [
                    0,
                    divisor,
                    least,
                    greatest,
                    least - least % divisor,
                    greatest - greatest % divisor,
                ];
                for x in
                    ends.into_iter().flat_map(|x| [x - 1, x, x + 1]).map(|x| ty.truncate(x as u64))
                {
                    for op in [Binary::Div, Binary::Rem] {
                        let expected = Op::Binary(op).evaluate(ty, ty, &[x, y]);
                        assert_eq!(run(op, ty, x, y), expected, "{x} {op:?} {y} as {ty:?}");
                    }
                }
            }
        }
    }
}
