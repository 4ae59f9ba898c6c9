//! Moves a small launch's index arithmetic to 32 bits, where a GPU needs half the instructions.
//!
//! Each 64-bit sum and product gets a twin that computes its low half. Offsets use that, and so
//! does whatever is known to fit in it. Removing dead code then leaves one of the two.

use std::collections::HashMap;

use super::spans::{Span, Spans};
use crate::ir::{Binary, Block, Builder, Op, Scalar, Statement, Type, Value};
use crate::launch::Variant;

pub(crate) fn narrow(b: &Builder, body: Block, variant: &Variant) -> Block {
    let makes_pointer = |value| {
        let definition = b.definition(Value(value));
        definition.op == Op::Bitcast && matches!(definition.ty, Type::Pointer(..))
    };
    let count = b.values.borrow().len();
    // What a stored address points to may have any length.
    let offsets_are_small = !(0..count).any(makes_pointer);
    let is_wide = |value| matches!(b.ty(value), Type::Scalar(Scalar::I64 | Scalar::U64));
    // Values change only afterwards, so that branches still teach about the wide ones.
    let (mut twins, mut changes) = (HashMap::new(), Vec::new());
    let body = Spans::new(b, variant).rewrite(body, &mut |spans, statement| {
        let Statement::Let(value) = statement else { return b.emit(statement) };
        let definition = b.definition(value);
        let x = definition.operands;
        let low = |wide| twins.get(&wide).copied().unwrap_or_else(|| b.convert(wide, Scalar::U32));
        let mut fits = |value, half| spans.of(value).is_within(Span::of(half));
        match definition.op {
            Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)) if is_wide(value) => {
                let twin = b.binary(op, low(x[0]), low(x[1]));
                twins.insert(value, twin);
                if let Some(half) = [Scalar::U32, Scalar::I32].into_iter().find(|&h| fits(value, h))
                {
                    changes.push((value, Op::Convert, vec![b.convert(twin, half)]));
                }
            }
            // Extending a sign keeps the order of numbers without one, too.
            Op::Binary(op)
                if op.compares() && is_wide(x[0]) && x.iter().all(|&x| fits(x, Scalar::I32)) =>
            {
                let half = if b.scalar(x[0]).is_signed() { Scalar::I32 } else { Scalar::U32 };
                let sides = x.iter().map(|&side| b.convert(low(side), half));
                changes.push((value, definition.op, sides.collect()));
            }
            Op::Offset(_) if offsets_are_small && is_wide(x[1]) => {
                changes.push((value, definition.op, vec![x[0], b.convert(low(x[1]), Scalar::U64)]));
            }
            _ => {}
        }
        b.emit(statement);
    });
    for (value, op, operands) in changes {
        let definition = &mut b.values.borrow_mut()[value.0];
        (definition.op, definition.operands) = (op, operands);
    }
    body
}
