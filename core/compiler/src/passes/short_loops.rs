//! Finds the loops that end soon whatever a fault leaves behind. In a kernel that carries on after
//! a fault, any other loop needs a test or a vote in each round: see [`faults`](super::faults).

use usm_ir::{Block, SHORT_LOOP};

use crate::Context;
use crate::analysis::ranges::{Ranges, Teachers, When};
use crate::analysis::rounds::{HALVINGS, rounds};
use crate::analysis::statements::{has_checks, has_loops};

pub(crate) fn short_loops(context: &Context<'_>, mut body: Block) -> Block {
    if !context.frame.carries_on || !has_checks(&body) || !has_loops(&body) {
        return body;
    }
    let (b, most) = (context.b, context.b.size(SHORT_LOOP));
    Ranges::walk(context, &mut body, Teachers::All, false, &mut |ranges, statement| {
        let Some(label) = statement.exit().map(|exit| exit.label) else { return };
        let counter = statement.counter(&b.values.borrow());
        if rounds(b, statement, HALVINGS).is_some() || {
            let reason =
                counter.and_then(|counter| ranges.ends(statement, counter, Some(most), When::Now));
            ranges.accept([reason])
        } {
            b.short_loops.borrow_mut().insert(label);
        }
    });
    body
}
