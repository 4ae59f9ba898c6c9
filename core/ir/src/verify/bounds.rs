//! Each access to an array is known to be inside it.
//!
//! A pointer into an array comes from an [`Op::Offset`], whose [`Bounds`] say why it may be followed.
//! Where the reason is a check, that has to hold at each access: because a `Check` or a branch leads
//! there, unless the pointer is marked as proved. So a pass that loses a check is caught. A pointer
//! that went through a variable or a join is checked only where it was made, in the lowered body.

use std::collections::HashSet;

use super::{Code, Stage, Verdict};
use crate::{Binary, Bounds, Input, Op, Statement, Value, leaves};

struct Facts<'a> {
    code: &'a Code<'a>,
    /// The conditions that are true here. A false constant among them means that nothing gets here.
    true_here: HashSet<Value>,
    /// Those in the order in which they were learnt, so that a block's facts end with it.
    learnt: Vec<Value>,
    impossible: usize,
}

pub(super) fn check(code: &Code<'_>, body: &[Statement]) -> Verdict {
    Facts { code, true_here: HashSet::new(), learnt: Vec::new(), impossible: 0 }.block(None, body)
}

impl Facts<'_> {
    fn assume(&mut self, test: Value, holds: bool) {
        let (mut pending, mut denied) = (vec![(test, holds)], HashSet::new());
        while let Some((test, holds)) = pending.pop() {
            let definition = self.code.definition(test);
            match (definition.op, holds) {
                (Op::Constant(bits), _) => self.impossible += usize::from((bits != 0) != holds),
                (Op::Not, _) => pending.push((definition.operands[0], !holds)),
                (Op::Binary(Binary::Or), false) if denied.insert(test) => {
                    pending.extend(definition.operands.iter().map(|&part| (part, false)));
                }
                (_, true) if self.true_here.insert(test) => {
                    self.learnt.push(test);
                    if definition.op == Op::Binary(Binary::And) {
                        pending.extend(definition.operands.iter().map(|&part| (part, true)));
                    }
                }
                _ => {}
            }
        }
    }

    fn holds(&self, condition: Value) -> bool {
        let definition = self.code.definition(condition);
        self.impossible > 0
            || definition.op == Op::Constant(1)
            || self.true_here.contains(&condition)
            || definition.op == Op::Binary(Binary::And)
                && definition.operands.iter().all(|&part| self.holds(part))
    }

    fn block(&mut self, given: Option<(Value, bool)>, block: &[Statement]) -> Verdict {
        let (outset, impossible) = (self.learnt.len(), self.impossible);
        given.into_iter().for_each(|(test, holds)| self.assume(test, holds));
        for statement in block {
            if let Some((pointer, _)) = self.code.builder.access(statement) {
                self.may_follow(pointer)?;
            }
            match statement {
                &Statement::Let(value) if self.code.stage == Stage::Lowered => self.made(value)?,
                &Statement::Check { ok, .. } => self.assume(ok, true),
                Statement::If(test, then, otherwise) => {
                    self.block(Some((*test, true)), then)?;
                    self.block(Some((*test, false)), otherwise)?;
                    if leaves(then) != leaves(otherwise) {
                        self.assume(*test, leaves(otherwise));
                    }
                }
                other => other.blocks().try_for_each(|body| self.block(None, body))?,
            }
        }
        self.learnt.drain(outset..).for_each(|fact| _ = self.true_here.remove(&fact));
        self.impossible = impossible;
        Ok(())
    }

    /// The lowering checks before it makes a pointer, and checks the very index that it uses.
    fn made(&self, pointer: Value) -> Verdict {
        let definition = self.code.definition(pointer);
        let (Op::Offset(bounds @ (Bounds::Checked(()) | Bounds::CheckedAxes(()))), &[_, _, test]) =
            (definition.op, &definition.operands[..])
        else {
            return Ok(());
        };
        let compared = self.code.definition(test);
        let is_of_the_index = match (bounds, compared.op) {
            (Bounds::CheckedAxes(()), _) | (_, Op::Constant(_)) => true,
            (_, op) => {
                op == Op::Binary(Binary::Lt) && compared.operands[0] == definition.operands[1]
            }
        };
        match self.holds(test) && is_of_the_index {
            true => Ok(()),
            false => Err("an index is used without its check".into()),
        }
    }

    fn may_follow(&self, mut pointer: Value) -> Verdict {
        let mut is_an_element = false;
        loop {
            let definition = self.code.definition(pointer);
            match definition.op {
                Op::Offset(Bounds::Checked(()) | Bounds::CheckedAxes(()))
                    if !definition.operands.get(2).is_some_and(|&test| self.holds(test)) =>
                {
                    return Err("an access may run though its check has failed".into());
                }
                Op::Offset(bounds) => is_an_element |= bounds != Bounds::SubSlice,
                Op::Part(_) => {}
                Op::Bitcast if self.code.definition(definition.operands[0]).ty.is_pointer() => {}
                Op::Input(Input::Array(_)) if !is_an_element => {
                    let array = self.code.describe(pointer);
                    return Err(format!("an access to {array} has no check and no proof"));
                }
                _ => return Ok(()),
            }
            pointer = definition.operands[0];
        }
    }
}
