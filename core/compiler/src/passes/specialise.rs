//! Makes constants of the integer arguments that have stayed the same over many launches.
//!
//! Results must not change by that, which [`hide_inexact`](super::hide_inexact) sees to.

use usm_ir::{Binary, Block, Op, Statement, walk};

use crate::Context;
use crate::conditions::Reading;

pub(crate) fn specialise(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    for value in b.all_values() {
        if let Op::Input(input) = b.op(value)
            && let Some(reading) = Reading::of(input, b.scalar(value))
            && let Some(bits) = context.constant(reading)
        {
            b.change(value, Op::Constant(bits), &[]);
        }
    }
    body
}

/// The inputs of an optimised kernel that it would gain by knowing. There are none unless it has a
/// loop, a check, or a division or a product of integers that are not constant.
pub(crate) fn worth_knowing(context: &Context<'_>, body: &[Statement]) -> Vec<Reading> {
    let (b, mut inputs, mut gains) = (context.b, Vec::new(), false);
    walk(body, &mut |statement| {
        let operands = b.reads(statement);
        gains |= match *statement {
            Statement::Let(value) if b.scalar(value).is_integer() => match b.op(value) {
                Op::Binary(Binary::Div | Binary::Rem) => b.known(operands[1]).is_none(),
                Op::Binary(Binary::Mul) | Op::Exact(Binary::Mul) => {
                    operands.iter().all(|&factor| b.known(factor).is_none())
                }
                _ => false,
            },
            _ => matches!(statement, Statement::Loop(..) | Statement::Check { .. }),
        };
        for operand in operands.into_iter().filter(|&operand| b.scalar(operand).is_integer()) {
            if let Op::Input(input) = b.op(operand)
                && let Some(reading) = Reading::of(input, b.scalar(operand))
            {
                inputs.extend((!inputs.contains(&reading)).then_some(reading));
            }
        }
    });
    // With `fast_math`, the order of a sum could depend on how its loop is unrolled.
    if gains && !context.options.fast_math { inputs } else { Vec::new() }
}
