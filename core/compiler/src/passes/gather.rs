//! Moves checks ahead of the loads between them, so that one branch can test several.

use rustc_hash::FxHashSet;
use usm_ir::{Block, Builder, Statement, Value};

use crate::Context;
use crate::analysis::statements::is_total;

/// Checks with nothing but loads and arithmetic between them.
#[derive(Default)]
struct Run {
    checks: Block,
    /// What has to wait until they have passed.
    after: Block,
    held_back: FxHashSet<Value>,
}

impl Run {
    fn end(&mut self, b: &Builder) {
        let Self { checks, after, .. } = std::mem::take(self);
        checks.into_iter().chain(after).for_each(|statement| b.emit(statement));
    }
}

/// No check passes another, so the first fault stays the same. It passes a store only in a kernel
/// that carries on after a fault.
pub(crate) fn gather(context: &Context<'_>, block: Block) -> Block {
    let (b, run) = (context.b, &mut Run::default());
    let write = || {
        for mut statement in block {
            let needs_held = b.reads(&statement).iter().any(|used| run.held_back.contains(used));
            match statement {
                Statement::Check { .. } => {
                    needs_held.then(|| run.end(b));
                    run.checks.push(statement);
                }
                Statement::Let(value) if !b.op(value).has_effect() => {
                    if !run.checks.is_empty() && (needs_held || !is_total(b, value)) {
                        run.held_back.insert(value);
                        run.after.push(statement);
                    } else {
                        b.emit(statement);
                    }
                }
                Statement::Comment(_) => b.emit(statement),
                Statement::Store(..) if context.frame.carries_on && !run.checks.is_empty() => {
                    run.after.push(statement);
                }
                _ => {
                    run.end(b);
                    statement.blocks_mut().for_each(|x| *x = gather(context, std::mem::take(x)));
                    b.emit(statement);
                }
            }
        }
        run.end(b);
    };
    b.capture(write).0
}
