//! Makes checks cheaper: drops those that always hold, and tests neighbours with one branch.

use std::collections::HashSet;

use super::spans::Spans;
use crate::ir::{Binary, Block, Builder, Op, Statement, Type, Value};
use crate::launch::Variant;

pub(super) fn drop_proven(b: &Builder, body: Block, variant: &Variant) -> Block {
    Spans::new(b, variant).rewrite(body, &mut |spans, statement| {
        if let Statement::Let(value) = statement
            && let definition = b.definition(value)
            && let (Op::Offset(_), &[_, _, valid]) = (definition.op, &definition.operands[..])
            && spans.holds(valid)
        {
            b.values.borrow_mut()[value.0].operands.truncate(2);
        }
        match statement {
            Statement::Check { ok, .. } if spans.holds(ok) => _ = b.proved.borrow_mut().insert(ok),
            _ => b.emit(statement),
        }
    })
}

/// Checks with nothing but loads and arithmetic between them.
#[derive(Default)]
struct Run {
    checks: Block,
    /// What has to wait until they have passed.
    after: Block,
    held_back: HashSet<Value>,
}

/// Rebuilds `block` with each run of checks ahead of its loads, as whatever `replace` emits for it.
/// No check passes another, so the first fault stays the same. It passes a store only in a kernel
/// that `carries_on` after a fault.
pub(super) fn gather(
    b: &Builder,
    block: Block,
    carries_on: bool,
    replace: &impl Fn(Block),
) -> Block {
    let end = |run: &mut Run| {
        let Run { checks, after, .. } = std::mem::take(run);
        if !checks.is_empty() {
            replace(checks);
        }
        after.into_iter().for_each(|statement| b.emit(statement));
    };
    let write = || {
        let (run, inner) = (&mut Run::default(), |block| gather(b, block, carries_on, replace));
        for statement in block {
            match statement {
                Statement::Check { .. } => {
                    if statement.operands().iter().any(|used| run.held_back.contains(used)) {
                        end(run);
                    }
                    run.checks.push(statement);
                }
                Statement::Let(value) if !b.definition(value).op.has_effect() => {
                    let definition = b.definition(value);
                    let may_not_run_early = matches!(definition.ty, Type::Pointer(..))
                        || matches!(definition.op, Op::Load { .. })
                        || matches!(definition.op, Op::Binary(Binary::Div | Binary::Rem))
                        || definition.operands.iter().any(|used| run.held_back.contains(used));
                    if may_not_run_early && !run.checks.is_empty() {
                        run.held_back.insert(value);
                        run.after.push(statement);
                    } else {
                        b.emit(statement);
                    }
                }
                Statement::Store(..) if carries_on && !run.checks.is_empty() => {
                    run.after.push(statement);
                }
                other => {
                    end(run);
                    b.emit(match other {
                        Statement::If(test, yes, no) => Statement::If(test, inner(yes), inner(no)),
                        Statement::Block(label, body) => Statement::Block(label, inner(body)),
                        Statement::Loop(label, body) => Statement::Loop(label, inner(body)),
                        simple => simple,
                    });
                }
            }
        }
        end(run);
    };
    b.capture(write).0
}
