//! Intel's compiler for its GPUs, in version 1.0.12504, may crash on a `match` of a 64-bit value
//! that it knows to be small, when it builds for `pvc`:
//!
//! ```text
//! match index % 3 { 0 => .., 1 => .., _ => .. }
//! ```
//!
//! LLVM turns the comparisons into a switch on two bits, which the code generator does not know. It
//! leaves a switch on 32 bits alone. So all the comparisons of such a value share one conversion to
//! 32 bits. It has to be one, since LLVM undoes a conversion that only one comparison uses.

use rustc_hash::FxHashMap;
use usm_ir::{Binary, Block, Builder, Op, Scalar, Statement, Value, walk};

use crate::Context;
use crate::rewrite::rewrite;

use Scalar::{I32, I64, U32, U64};

/// A comparison of a 64-bit value, or of its low half, with a constant.
struct Case {
    comparison: Value,
    /// Which operand is not the constant.
    side: usize,
    is_equality: bool,
}

pub(crate) fn narrow_switches(context: &Context<'_>, body: Block) -> Block {
    let (b, mut switches) = (context.b, FxHashMap::<Value, Vec<Case>>::default());
    walk(&body, &mut |statement| {
        if let Statement::Let(value) = *statement
            && let Some((subject, case)) = as_case(b, value)
        {
            switches.entry(subject).or_default().push(case);
        }
    });
    switches.retain(|_, cases| cases.len() > 1 && cases.iter().any(|case| case.is_equality));
    rewrite(b, body, &mut |statement| {
        let subject = if let Statement::Let(value) = statement { Some(value) } else { None };
        b.emit(statement);
        if let Some((subject, cases)) = subject.and_then(|value| switches.remove_entry(&value)) {
            share_low_half(b, subject, &cases);
        }
    })
}

/// The 64-bit value that `comparison` tests, if it is a case.
fn as_case(b: &Builder, comparison: Value) -> Option<(Value, Case)> {
    let Op::Binary(op) = b.op(comparison) else { return None };
    let operands = op.compares().then(|| b.operands(comparison))?;
    let side = usize::from(b.known(operands[0]).is_some());
    let (mut subject, constant) = (operands[side], b.known(operands[1 - side])?);
    let is_equality = matches!(op, Binary::Eq | Binary::Ne);
    let is_case = match b.scalar(subject) {
        I32 | U32 => {
            while b.op(subject) == Op::Convert && matches!(b.scalar(subject), I32 | U32) {
                subject = b.operands(subject)[0];
            }
            matches!(b.scalar(subject), I64 | U64)
        }
        ty => (ty == U64 || ty == I64 && is_equality) && constant < u32::MAX.into(),
    };
    is_case.then_some((subject, Case { comparison, side, is_equality }))
}

fn share_low_half(b: &Builder, subject: Value, cases: &[Case]) {
    let (low, most) = (b.convert(subject, U32), u32::MAX.into());
    // What does not fit is greater than every constant. This is `low`, where all is known to fit.
    let fits = b.lt(b.convert(subject, U64), b.constant(U64, most));
    let clamped = b.select(fits, low, b.constant(U32, most));
    let signed = b.convert(low, I32);
    for &Case { comparison, side, .. } in cases {
        let mut operands = b.operands(comparison);
        operands[side] = match b.scalar(operands[side]) {
            U32 => low,
            I32 => signed,
            _ => clamped,
        };
        operands[1 - side] = b.convert(operands[1 - side], b.scalar(operands[side]));
        b.change(comparison, b.op(comparison), &operands);
    }
}
