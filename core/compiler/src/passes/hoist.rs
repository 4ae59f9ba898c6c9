//! Moves what is the same in every round of a loop to before it.
//!
//! Integer arithmetic goes from wherever a round always reaches. Loads, divisions and checks go only
//! from before the loop's first test, since the first round would run them anyway. That lets
//! `while j < ends[row]` be a counted loop. The rest is left to the driver, which knows its registers.

use rustc_hash::FxHashSet;
use usm_ir::{Block, Builder, Op, Region, Statement, Value, walk};

use crate::Context;
use crate::analysis::pointers::conjuncts;
use crate::analysis::statements::is_total;
use crate::rewrite::rewrite_loops;

pub(crate) fn hoist(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    rewrite_loops(b, body, &mut |mut repeated| {
        let (mut written, mut checked) = (FxHashSet::default(), FxHashSet::default());
        walk(std::slice::from_ref(&repeated), &mut |statement| {
            if let Some((pointer, true)) = b.access(statement) {
                written.insert(b.target(pointer).0);
            } else if let Statement::Check { ok, .. } = statement {
                checked.insert(*ok);
            }
        });
        let mut hoister =
            Hoister { b, inner: repeated.inner_values(), written, checked, is_first: true };
        repeated.blocks_mut().for_each(|body| hoister.block(body));
        b.emit(repeated);
    })
}

struct Hoister<'a> {
    b: &'a Builder,
    inner: FxHashSet<Value>,
    written: FxHashSet<Region>,
    checked: FxHashSet<Value>,
    /// Whether nothing that stays in the loop so far can be observed, or can end it.
    is_first: bool,
}

impl Hoister<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(block) {
            if self.can_go(&statement) {
                statement.defines().for_each(|value| _ = self.inner.remove(&value));
                self.b.emit(statement);
                continue;
            }
            self.is_first &= match statement {
                Statement::Let(value) => !self.b.op(value).has_effect(),
                _ => matches!(statement, Statement::Comment(_)),
            };
            if let Statement::Block(_, inner) = &mut statement {
                self.block(inner);
            }
            block.push(statement);
        }
    }

    fn can_go(&self, statement: &Statement) -> bool {
        let b = self.b;
        let is_same = || b.reads(statement).iter().all(|operand| !self.inner.contains(operand));
        let Statement::Let(value) = *statement else {
            return matches!(statement, Statement::Check { .. }) && self.is_first && is_same();
        };
        is_same()
            && match b.op(value) {
                Op::Load { .. } => {
                    let region = b.target(b.operands(value)[0]).0;
                    self.is_first && !b.is_shared(region) && !self.written.contains(&region)
                }
                op if self.is_first => !op.has_effect(),
                // Where it stands, a check decides it.
                Op::Select
                    if conjuncts(b, b.operands(value)[0])
                        .iter()
                        .any(|x| self.checked.contains(x)) =>
                {
                    false
                }
                _ => is_total(b, value) && b.ty(value).scalar().is_some_and(|ty| !ty.is_float()),
            }
    }
}
