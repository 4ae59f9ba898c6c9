//! Works round Rusticl, which simplifies arithmetic on a float that it knows to be zero, as if there
//! were no infinity, NaN or negative zero: `0.0 * x` is always `0.0` there.
//!
//! So each operand that it might find to be a constant is hidden from it.

use usm_ir::{Binary, Block, Math, Op, Statement, Value};

use crate::Context;
use crate::passes::hidden;
use crate::rewrite::rewrite;

pub(crate) fn hide_zeros(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    if !context.features.folds_zeros || context.options.fast_math {
        return body;
    }
    let is_arithmetic = |value| {
        use Binary::{Add, Div, Mul, Sub};
        let op = b.op(value);
        matches!(op, Op::Binary(Add | Sub | Mul | Div) | Op::Math(Math::Fma))
            && b.scalar(value).is_float()
    };
    let hide = |operand: Value| if is_arithmetic(operand) { operand } else { hidden(b, operand) };
    rewrite(b, body, &mut |statement| {
        if let Statement::Let(value) = statement
            && is_arithmetic(value)
        {
            b.change(value, b.op(value), &Vec::from_iter(b.operands(value).into_iter().map(hide)));
        }
        b.emit(statement);
    })
}
