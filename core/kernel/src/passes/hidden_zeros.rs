//! Works round Rusticl, which simplifies arithmetic on a float that it knows to be zero, as if there
//! were no infinity, NaN or negative zero: `0.0 * x` is always `0.0` there.
//!
//! Each operand that it might find to be a constant is combined with a zero that it cannot know,
//! since that is an argument of the launch.

use crate::ir::{Binary, Block, Builder, Input, Math, Op, Scalar, Statement, Value};

pub(crate) fn hide_zeros(b: &Builder, body: Block) -> Block {
    let is_arithmetic = |value| {
        use Binary::{Add, Div, Mul, Sub};
        let op = b.definition(value).op;
        matches!(op, Op::Binary(Add | Sub | Mul | Div) | Op::Math(Math::Fma))
            && b.scalar(value).is_float()
    };
    let hide = |operand: Value| {
        if is_arithmetic(operand) {
            return operand;
        }
        let ty = b.scalar(operand);
        let zero = b.convert(b.input(Input::Zero, Scalar::U64, "zero"), ty.unsigned());
        b.bitcast(b.or(b.bitcast(operand, ty.unsigned()), zero), ty)
    };
    super::rewrite(b, body, &mut |statement| {
        if let Statement::Let(value) = statement
            && is_arithmetic(value)
        {
            let operands = b.definition(value).operands.into_iter().map(hide).collect();
            b.values.borrow_mut()[value.0].operands = operands;
        }
        b.emit(statement);
    })
}
