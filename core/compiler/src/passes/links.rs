//! Lets the links of a chain see through each other, once that cannot change how floats round.
//!
//! Say that one kernel stores `a * b` in a temporary, and the next adds `c` to that. Alone, the second
//! never sees the product, so it cannot contract it. Nor can its driver fold `exp` of a constant that
//! the first has stored. So until this pass each link is an item that `simplify` does not open, and
//! each temporary is a variable in global memory, which no pass promotes or finds dead.

use usm_ir::{Block, Op, Space};

use crate::Context;

pub(crate) fn join_links(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    for value in b.all_values() {
        if let Op::Address(variable) = b.op(value)
            && let own = &mut b.variables.borrow_mut()[variable.0]
            && own.space == Space::Global
        {
            (own.space, own.is_zeroed) = (Space::Private, true);
            b.relocate(b.target(value).0, Space::Private);
        }
    }
    context.keeps_links_apart.set(false);
    body
}
