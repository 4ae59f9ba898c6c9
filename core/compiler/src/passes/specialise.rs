//! Makes constants of the integer arguments that have stayed the same over many launches.
//!
//! Results must not change by that. A driver that finds `exp` of a constant may compute it in
//! another way than its device would, so [`hide_inexact`] keeps it from ever finding a new one.

use rustc_hash::FxHashSet;
use usm_ir::{Binary, Block, Builder, Input, Math, Op, Scalar, Statement, Value, walk};

use crate::Context;
use crate::analysis::pointers::root;
use crate::conditions::Reading;
use crate::rewrite::rewrite;

pub(crate) fn specialise(context: &Context<'_>, body: Block) -> Block {
    let (b, values) = (context.b, context.b.values.borrow().len());
    for value in (0..values).map(Value) {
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

/// Whether a device may round an operation otherwise than its driver's compiler does.
fn is_inexact(context: &Context<'_>, value: Value) -> bool {
    use Math::{Ceil, Copysign, Fabs, Floor, Fma, Fmax, Fmin, Fmod, Rint, Round, Sqrt, Trunc};
    let ty = context.b.scalar(value);
    match context.b.op(value) {
        _ if !ty.is_float() => false,
        Op::Binary(Binary::Div) | Op::Math(Sqrt) => {
            ty == Scalar::F32 && !context.features.exact_f32
        }
        Op::Math(
            Ceil | Copysign | Fabs | Floor | Fma | Fmax | Fmin | Fmod | Rint | Round | Trunc,
        ) => false,
        op => matches!(op, Op::Math(_)),
    }
}

/// Hides each operand of an inexact operation that is constant in some translations and not in others.
pub(crate) fn hide_inexact(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    if context.options.fast_math {
        return body;
    }
    // The values that are constant in every translation, and the floats that are so in none.
    let (mut always, mut never) = (FxHashSet::default(), FxHashSet::default());
    rewrite(b, body, &mut |statement| {
        if let Statement::Let(value) = statement {
            let is_constant = |x: &Value| b.known(*x).is_some() || always.contains(x);
            let is_data = |x: &Value| {
                never.contains(x) || matches!(b.op(*x), Op::Input(_)) && b.scalar(*x).is_float()
            };
            let (op, operands) = (b.op(value), b.operands(value));
            let (is_always, is_never) = match op {
                Op::Load { .. } => {
                    let array = root(b, operands[0]);
                    (
                        false,
                        b.read_only.borrow().contains(&array)
                            && !b.ty(value).scalar().is_some_and(Scalar::is_integer),
                    )
                }
                Op::Binary(_) | Op::Math(_) | Op::Negate | Op::Convert | Op::Extract(_) => {
                    let is_whole = b.ty(value).scalar().is_some_and(|ty| !ty.is_float());
                    (operands.iter().all(is_constant), !is_whole && operands.iter().any(is_data))
                }
                _ => (false, false),
            };
            if is_inexact(context, value) {
                let shown =
                    |x: &Value| if is_constant(x) || is_data(x) { *x } else { hidden(b, *x) };
                b.change(value, op, &Vec::from_iter(operands.iter().map(shown)));
            }
            always.extend(is_always.then_some(value));
            never.extend((is_never || !is_always && is_inexact(context, value)).then_some(value));
        }
        b.emit(statement);
    })
}

/// A number, combined with a zero that the driver cannot know, since that is an argument of the launch.
pub(crate) fn hidden(b: &Builder, value: Value) -> Value {
    let ty = b.scalar(value);
    let zero = b.convert(b.input(Input::Zero, Scalar::U64, "zero"), ty.unsigned());
    b.bitcast(b.or(b.bitcast(value, ty.unsigned()), zero), ty)
}
