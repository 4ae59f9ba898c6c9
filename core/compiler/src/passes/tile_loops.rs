//! Asks a GPU's driver to unroll a short loop that only reads local memory and computes, as that of
//! a tiled product does. It can then start each round's loads during the round before.
//!
//! Left alone, a driver gives up on such a loop once it updates a few dozen sums.

use usm_ir::{Block, Builder, Op, Space, Statement};

use crate::Context;
use crate::analysis::rounds::rounds;
use crate::rewrite::rewrite_loops;

/// As many as [`Statement::Unroll`] does at once, so that no loop is left.
const MOST_ROUNDS: usize = 16;

/// The most statements that a loop may become. More would not fit in a cache for instructions.
const MOST_STATEMENTS: usize = 4096;

pub(crate) fn tile_loops(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    if context.features.is_serial {
        return body;
    }
    rewrite_loops(b, body, &mut |mut repeated| {
        if let Some(found) = rounds(b, &repeated, MOST_ROUNDS)
            && let Statement::Loop(_, _, body) = &mut repeated
            && only_reads_local_memory(b, body, found.exit)
            && found.whole * body.iter().filter(|own| matches!(own, Statement::Let(_))).count()
                <= MOST_STATEMENTS
        {
            body.insert(0, Statement::Unroll);
        }
        b.emit(repeated);
    })
}

/// Whether a body loads from local memory, and has no effect and no branch but the one at `exit`.
fn only_reads_local_memory(b: &Builder, body: &[Statement], exit: usize) -> bool {
    let is_plain = |(at, statement): (usize, &Statement)| match statement {
        Statement::Let(value) => {
            matches!(b.op(*value), Op::Load { .. }) || !b.op(*value).has_effect()
        }
        Statement::Comment(_) => true,
        _ => at == exit,
    };
    let mut pointers = body.iter().filter_map(|statement| b.access(statement));
    body.iter().enumerate().all(is_plain)
        && pointers.any(|(pointer, _)| b.space(b.target(pointer).0) == Space::Local)
}
