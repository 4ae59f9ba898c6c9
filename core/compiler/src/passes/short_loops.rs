//! Finds the loops that end soon whatever a fault leaves behind. In a kernel that carries on after
//! a fault, any other loop needs a test or a vote in each round: see [`faults`](super::faults).

use usm_ir::Block;

use crate::Context;
use crate::analysis::ranges::{Ranges, Teachers, When};
use crate::analysis::rounds::rounds;
use crate::rewrite::{has_checks, has_loops};

pub(super) const MOST_ROUNDS: usize = 1 << 16;

pub(crate) fn short_loops(context: &Context<'_>, mut body: Block) -> Block {
    if !context.frame.carries_on || !has_checks(&body) || !has_loops(&body) {
        return body;
    }
    let (b, most) = (context.b, context.b.size(MOST_ROUNDS));
    Ranges::walk(context, &mut body, Teachers::All, false, &mut |ranges, statement| {
        let Some(label) = statement.exit().map(|exit| exit.label) else { return };
        let counter = statement.counter(&b.values.borrow());
        // A number can be halved or doubled only so often.
        if rounds(b, statement, u64::BITS as usize).is_some() || {
            let reason = counter.and_then(|counter| ranges.ends(statement, counter, Some(most), When::Now));
            ranges.accept([reason])
        } {
            b.short_loops.borrow_mut().insert(label);
        }
    });
    body
}
