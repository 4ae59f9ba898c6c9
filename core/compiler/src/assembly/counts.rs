//! Lets a loop that counts in a `U32` be seen as counted. `narrow` has made its test and its step those of
//! an `I32`, so here the value that it carries becomes one too.

use usm_ir::{Block, Op, Scalar, Statement};

use crate::Context;
use crate::rewrite::rewrite_loops;

pub(crate) fn sign_counts(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    rewrite_loops(b, body, &mut |mut repeated| {
        if let Statement::Loop(_, carried, body) = &mut repeated {
            for own in carried {
                if let (Scalar::U32, Op::Convert, &[next]) =
                    (b.scalar(own.value), b.op(own.next), &b.operands(own.next)[..])
                    && b.scalar(next) == Scalar::I32
                {
                    let signed = b.define(Scalar::I32, Op::Join, &[]);
                    b.change(own.value, Op::Convert, &[signed]);
                    body.insert(0, Statement::Let(own.value));
                    (own.value, own.first, own.next) =
                        (signed, b.convert(own.first, Scalar::I32), next);
                }
            }
        }
        b.emit(repeated);
    })
}
