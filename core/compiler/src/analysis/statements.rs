//! Simple questions about statements and values, which many passes ask.

use rustc_hash::FxHashSet;
use usm_ir::{Binary, Builder, Label, Op, Statement, Value, walk};

pub(crate) fn is_check(statement: &Statement) -> bool {
    matches!(statement, Statement::Check { .. })
}

pub(crate) fn has_checks(block: &[Statement]) -> bool {
    block.iter().any(|statement| statement.contains(&is_check))
}

pub(crate) fn has_loops(block: &[Statement]) -> bool {
    block.iter().any(|statement| statement.contains(&|inner| matches!(inner, Statement::Loop(..))))
}

/// How many of the breaks in a block go to a label outside it. For the body of a loop, that is the
/// number of ways out of the loop.
pub(crate) fn exits(block: &[Statement]) -> usize {
    let (mut inside, mut count) = (FxHashSet::default(), 0);
    walk(block, &mut |statement| {
        inside.extend(statement.exit().map(|exit| exit.label));
        count += usize::from(matches!(statement, Statement::Break(to, _) if !inside.contains(to)));
    });
    count
}

/// Whether a break in a statement may go past its end.
pub(crate) fn escapes(statement: &Statement) -> bool {
    exits(std::slice::from_ref(statement)) > 0
}

pub(crate) fn breaks_to(statement: &Statement, label: Label) -> bool {
    statement.contains(&|inner| matches!(inner, Statement::Break(to, _) if *to == label))
}

/// The place in the body of a counted loop of the branch that ends it.
pub(crate) fn test_of(body: &[Statement]) -> usize {
    body.iter().take_while(|each| !matches!(each, Statement::If(..))).count()
}

/// Whether a value can be computed where it was not before: it reads no memory, and cannot fail.
pub(crate) fn is_total(b: &Builder, value: Value) -> bool {
    let operands = b.operands(value);
    match b.op(value) {
        Op::Binary(Binary::Div | Binary::Rem) if b.scalar(value).is_integer() => {
            b.known(operands[1]).is_some_and(|bits| b.scalar(value).integer(bits) > 0)
        }
        Op::Convert => !b.scalar(operands[0]).is_float() || b.scalar(value).is_float(),
        Op::Binary(_) | Op::Not | Op::Negate | Op::Math(_) | Op::Select | Op::Bitcast => {
            !b.ty(value).is_pointer()
        }
        Op::Expect | Op::Uniform(_) | Op::Aggregate | Op::Extract(_) => true,
        _ => false,
    }
}

/// The values that a body uses or computes, in order.
pub(crate) fn used_values(b: &Builder, body: &[Statement]) -> Vec<Value> {
    let mut used = Vec::new();
    walk(body, &mut |statement| used.extend(statement.defines().chain(b.reads(statement))));
    used.sort_unstable();
    used.dedup();
    used
}
