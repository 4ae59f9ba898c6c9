//! What a driver's compiler of C would do, for a driver that only assembles.
//!
//! These passes come last, when the checks have become branches and the kernel has been verified.
//! So they need keep no record of why an access is safe. Registers, scheduling and the choice of
//! instructions stay the driver's.

mod bounds;
mod choices;
mod constants;
mod counts;
mod divisions;
mod equals;
mod invariants;
mod offsets;
mod sharing;
mod stepping;
mod unrolling;

pub(crate) use bounds::use_bounds;
pub(crate) use choices::choose_without_branches;
pub(crate) use constants::fold_floats;
pub(crate) use counts::sign_counts;
pub(crate) use divisions::{avoid_divisions, shorten_divisions};
pub(crate) use invariants::hoist_invariants;
pub(crate) use offsets::{expose_constants, split_offsets};
pub(crate) use sharing::share_addresses;
pub(crate) use stepping::step_pointers;
pub(crate) use unrolling::{unroll_partly, unroll_wholly};
use usm_ir::{Block, Bounds, Level, Op, Space, Statement, Value, walk};

use crate::Context;
use crate::analysis::statements::used_values;

/// Whether an arm is taken only for a fault.
fn is_rare(arm: &[Statement]) -> bool {
    matches!(arm.first(), Some(Statement::Rare))
}

/// Readies a finished kernel to be optimised again.
pub(crate) fn reopen(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    context.is_reopened.set(true);
    walk(&body, &mut |statement| {
        let Statement::Let(value) = *statement else { return };
        let operands = b.operands(value);
        match b.op(value) {
            Op::Offset(_) => b.change(value, Op::Offset(Bounds::Proved), &operands[..2]),
            Op::Expect | Op::Uniform(_) => b.change(value, Op::Uniform(Level::Item), &operands),
            _ => {}
        }
    });
    // `promote` takes it that no round of a loop reads what only an earlier round has set. That holds for
    // the variables that were joins. Any other, such as the flag of a fault, is set here first.
    let is_flag = |address: &Value| {
        matches!(b.op(*address), Op::Address(_)) && !context.joined.borrow().contains(address) && {
            let (region, ty) = b.target(*address);
            b.space(region) == Space::Private && ty.scalar().is_some()
        }
    };
    let flags = Vec::from_iter(used_values(b, &body).into_iter().filter(is_flag));
    let clear = |flag: Value| b.store(flag, b.constant(b.target(flag).1.as_input(), 0));
    let (mut start, ()) = b.capture(|| flags.into_iter().for_each(clear));
    start.extend(body);
    start
}
