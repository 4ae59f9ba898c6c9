//! PoCL 7 puts barriers of its own into a loop, if it can see that all work-items run that loop alike.
//! It then gets the branches near those barriers wrong, even in a kernel that had none. So each loop
//! stands under a test that always holds, but which seems to depend on the work-item.

use usm_ir::{Block, Builder, Op, Scalar, Statement, Value};

use crate::Context;
use crate::analysis::statements::has_loops;

/// Zero, as a `U32` that is computed from the work-item's place in its group.
pub(super) fn own_zero(b: &Builder) -> Value {
    let [z, y, x] = [0, 1, 2].map(|axis| b.define(Scalar::U64, Op::LocalId(axis), &[]));
    let bits = b.convert(b.or(b.or(z, y), x), Scalar::U32);
    b.shr(bits, b.constant(Scalar::U32, 31))
}

/// For a kernel without barriers. In one with them, the tests of `skip` do this job.
pub(super) fn hide_loops(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    if !has_loops(&body) {
        return body;
    }
    let write = || {
        let always = b.eq(own_zero(b), b.constant(Scalar::U32, 0));
        b.emit(Statement::If(always, body, Block::new()));
    };
    b.capture(write).0
}
