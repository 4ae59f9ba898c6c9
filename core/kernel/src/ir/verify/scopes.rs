//! Values are defined once and before their uses, and a `break` is inside what it leaves.

use super::{Code, Stage, Verdict};
use crate::ir::{Label, Op, Statement, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Undefined,
    InScope,
    Ended,
}

struct Scopes<'a> {
    code: &'a Code<'a>,
    states: Vec<State>,
    labels: Vec<Label>,
}

pub(super) fn check(code: &Code<'_>, body: &[Statement]) -> Verdict {
    let around = if let Stage::Lowered(first) = code.stage { first } else { 0 };
    let state = |(number, definition): (usize, &crate::ir::Definition)| {
        if number < around || definition.op.is_ambient() {
            State::InScope
        } else {
            State::Undefined
        }
    };
    let states = code.values.iter().enumerate().map(state).collect();
    Scopes { code, states, labels: Vec::new() }.block(body)
}

impl Scopes<'_> {
    fn uses(&self, values: &[Value]) -> Verdict {
        match values.iter().find(|value| self.states[value.0] != State::InScope) {
            Some(&value) => {
                Err(format!("{} is used where it is not defined", self.code.describe(value)))
            }
            None => Ok(()),
        }
    }

    fn block(&mut self, block: &[Statement]) -> Verdict {
        let is_finished = self.code.stage == Stage::Finished;
        for statement in block {
            self.uses(&statement.operands())?;
            match statement {
                &Statement::Let(value) => {
                    let definition = self.code.definition(value);
                    self.uses(&definition.operands)?;
                    if std::mem::replace(&mut self.states[value.0], State::InScope)
                        != State::Undefined
                    {
                        return Err(format!("{} is defined twice", self.code.describe(value)));
                    }
                    if is_finished && matches!(definition.op, Op::Collective(..)) {
                        return Err("a group operation is left in the finished kernel".into());
                    }
                }
                Statement::If(_, then, otherwise) => {
                    self.block(then).and_then(|()| self.block(otherwise))?
                }
                Statement::Block(label, body) | Statement::Loop(label, body) => {
                    self.labels.push(*label);
                    self.block(body)?;
                    self.labels.pop();
                }
                Statement::Break(label) if !self.labels.contains(label) => {
                    return Err("a `break` is outside what it leaves".into());
                }
                Statement::Check { .. } if is_finished => {
                    return Err("a check is left in the finished kernel".into());
                }
                _ => {}
            }
        }
        for statement in block {
            if let Statement::Let(value) = statement {
                self.states[value.0] = State::Ended;
            }
        }
        Ok(())
    }
}
