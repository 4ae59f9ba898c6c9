//! Does the arithmetic on constant floats, which the other passes leave to the driver. Each operation here
//! is correctly rounded on the host as on a GPU.

use usm_ir::{Binary, Block, Builder, Math, Op, Scalar, Statement, Value};

use crate::Context;
use crate::rewrite::rewrite;

pub(crate) fn fold_floats(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    rewrite(b, body, &mut |statement| match statement {
        Statement::Let(value) if let Some(result) = folded(b, value) => b.redefine(value, result),
        other => b.emit(other),
    })
}

/// The number that a value is, if it is a constant `F32` or `F64`, or a copy of one.
pub(super) fn float(b: &Builder, value: Value) -> Option<f64> {
    match (b.op(value), b.scalar(value)) {
        (Op::Uniform(_), _) => float(b, b.operands(value)[0]),
        (Op::Constant(bits), Scalar::F32) => Some(f32::from_bits(bits as u32).into()),
        (Op::Constant(bits), Scalar::F64) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

fn folded(b: &Builder, value: Value) -> Option<Value> {
    let (op, ty, operands) = (b.op(value), b.ty(value).scalar()?, b.operands(value));
    matches!(ty, Scalar::F32 | Scalar::F64).then_some(())?;
    if let (Op::Convert, Some(bits)) = (op, b.known(operands[0]))
        && b.scalar(operands[0]).is_integer()
    {
        let whole = b.scalar(operands[0]).integer(bits);
        return Some(
            b.float(ty, if ty == Scalar::F32 { (whole as f32).into() } else { whole as f64 }),
        );
    }
    // An `f64` has so many more digits than an `f32` that rounding these twice does no harm.
    let result = match (op, &operands.iter().map(|&x| float(b, x)).collect::<Option<Vec<_>>>()?[..])
    {
        (Op::Convert, &[x]) => x,
        (Op::Binary(Binary::Add), &[x, y]) => x + y,
        (Op::Binary(Binary::Sub), &[x, y]) => x - y,
        (Op::Binary(Binary::Mul), &[x, y]) => x * y,
        (Op::Binary(Binary::Div), &[x, y]) => x / y,
        (Op::Math(Math::Sqrt), &[x]) => x.sqrt(),
        _ => return None,
    };
    // The bits of a NaN are the device's to choose.
    (!result.is_nan()).then(|| b.float(ty, result))
}
