//! Values are defined once and before their uses, and a `break` is inside what it leaves.

use super::{Code, Stage, Verdict};
use crate::{Carried, Exit, Op, Statement, Value, leaves};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Undefined,
    InScope,
    Ended,
}

struct Scopes<'a> {
    code: &'a Code<'a>,
    states: Vec<State>,
    /// The exits of the statements around here.
    exits: Vec<&'a Exit>,
}

pub(super) fn check(code: &Code<'_>, body: &[Statement]) -> Verdict {
    let state = |op: Op| if op.is_ambient() { State::InScope } else { State::Undefined };
    let states = code.values.iter().map(|value| state(value.op)).collect();
    Scopes { code, states, exits: Vec::new() }.block(body, &[])
}

impl<'a> Scopes<'a> {
    fn uses(&self, values: &[Value]) -> Verdict {
        match values.iter().find(|value| self.states[value.0] != State::InScope) {
            Some(&value) => {
                Err(format!("{} is used where it is not defined", self.code.describe(value)))
            }
            None => Ok(()),
        }
    }

    fn define(&mut self, value: Value, is_join: bool) -> Verdict {
        let problem = match std::mem::replace(&mut self.states[value.0], State::InScope) {
            State::InScope | State::Ended => "is defined twice",
            _ if (self.code.definition(value).op == Op::Join) != is_join => "is misplaced",
            _ if is_join && self.code.stage == Stage::Finished => "is left in the finished kernel",
            _ => return Ok(()),
        };
        Err(format!("{} {problem}", self.code.describe(value)))
    }

    fn fits(&self, join: Value, given: Value) -> bool {
        self.code.same(&self.code.definition(join).ty, &self.code.definition(given).ty)
    }

    fn block(&mut self, block: &'a [Statement], carried: &[Carried]) -> Verdict {
        carried.iter().try_for_each(|carried| self.define(carried.value, true))?;
        block.iter().try_for_each(|statement| self.statement(statement))?;
        for &Carried { value, first, next } in carried {
            self.uses(&[next])?;
            if !self.fits(value, first) || !self.fits(value, next) {
                return Err(format!("{} changes its type", self.code.describe(value)));
            }
        }
        let carried = carried.iter().map(|carried| carried.value);
        for value in block.iter().flat_map(Statement::defines).chain(carried) {
            self.states[value.0] = State::Ended;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Verdict {
        self.uses(&self.code.builder.reads(statement))?;
        self.exits.extend(statement.exit());
        statement.blocks().try_for_each(|inner| self.block(inner, statement.carried()))?;
        if let Some(exit) = statement.exit() {
            self.exits.pop();
            exit.results.iter().try_for_each(|&result| self.define(result, true))?;
        }

        let is_finished = self.code.stage == Stage::Finished;
        let problem = match statement {
            &Statement::Let(value) => match self.code.definition(value).op {
                Op::Collective(..) if is_finished => {
                    "a group operation is left in the finished kernel"
                }
                _ => return self.define(value, false),
            },
            Statement::Break(label, given) => {
                let fit = |results: &[Value]| {
                    results.len() == given.len()
                        && results.iter().zip(given).all(|(&join, &given)| self.fits(join, given))
                };
                match self.exits.iter().rfind(|exit| exit.label == *label) {
                    None => "a `break` is outside what it leaves",
                    Some(exit) if !fit(&exit.results) => "a `break` gives the wrong results",
                    _ => return Ok(()),
                }
            }
            Statement::Block(exit, body) | Statement::Item(exit, _, body)
                if !exit.results.is_empty() && !leaves(body) =>
            {
                "a block ends without its results"
            }
            Statement::Check { .. } | Statement::Item(..) if is_finished => {
                "a check is left in the finished kernel"
            }
            _ => return Ok(()),
        };
        Err(problem.into())
    }
}
