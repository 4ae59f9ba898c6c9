//! The rules for branches, blocks and loops.

use crate::analysis::statements::{breaks_to, has_checks, is_total};
use usm_ir::{Block, Carried, Exit, Op, Statement, Value, leaves, walk};

use super::Simplifier;

/// The most operations that are done in vain so that a branch can go.
const MOST_SPECULATED: usize = 6;

impl Simplifier<'_> {
    pub(super) fn branch(&mut self, test: Value, then: Block, otherwise: Block) {
        let b = self.b;
        if let Some(bits) = b.known(test) {
            return self.statements(if bits != 0 { then } else { otherwise });
        }
        // `if c { …; break } else { rest }` is followed by the rest, whose values then stay in scope.
        let (holds, arm, rest) = match (leaves(&then), leaves(&otherwise)) {
            (true, _) => (true, then, otherwise),
            (false, true) => (false, otherwise, then),
            (false, false) => return self.both_arms(test, then, otherwise),
        };
        let arm = self.scope(arm, |this| this.decide(test, holds));
        let leaving = if holds { test } else { self.not(test) };
        b.emit(Statement::If(leaving, arm, Vec::new()));
        self.decide(test, !holds);
        self.statements(rest);
    }

    fn both_arms(&mut self, test: Value, then: Block, otherwise: Block) {
        let then = self.scope(then, |this| this.decide(test, true));
        let otherwise = self.scope(otherwise, |this| this.decide(test, false));
        match (&then[..], &otherwise[..]) {
            ([], []) => {}
            // `if c { panic!() }` is an assertion.
            (&[Statement::Check { ok, site, ref details }], [])
                if self.b.known(ok) == Some(0) && details.is_empty() =>
            {
                let ok = self.not(test);
                self.statement(Statement::Check { ok, site, details: Vec::new() });
            }
            _ => {
                self.has_left = leaves(&then) && leaves(&otherwise);
                self.b.emit(Statement::If(test, then, otherwise));
            }
        }
    }

    fn not(&mut self, test: Value) -> Value {
        let (statements, negated) = self.b.capture(|| self.b.not(test));
        self.statements(statements);
        self.resolve(negated)
    }

    pub(super) fn block(&mut self, statement: Statement) {
        let (id, exit, mut body) = match statement {
            Statement::Item(exit, id, body) if self.keeps_items || has_checks(&body) => {
                (Some(id), exit, body)
            }
            Statement::Item(exit, _, body) | Statement::Block(exit, body) => (None, exit, body),
            _ => unreachable!("only blocks and items come here"),
        };
        if let Some(id) = id {
            let body = self.scope(body, |_| ());
            return self.emit_enclosing(Statement::Item(exit, id, body));
        }
        // What comes before the first way out needs no block around it.
        let first_exit = |body: &Block| body.iter().position(|each| breaks_to(each, exit.label));
        let rest = body.split_off(first_exit(&body).unwrap_or(body.len()));
        self.statements(body);
        if self.has_left {
            return;
        }
        let mut body = self.scope(rest, |_| ());
        if matches!(body.last(), Some(Statement::Break(to, given)) if *to == exit.label && given.is_empty())
        {
            body.pop();
        }
        while self.choose(&exit, &mut body) {}

        let rest = body.split_off(first_exit(&body).unwrap_or(body.len()));
        self.has_left = leaves(&body);
        body.into_iter().for_each(|statement| self.b.emit(statement));
        match &rest[..] {
            [] => {}
            [Statement::Break(_, given)] => {
                exit.results.iter().zip(given).for_each(|(&result, &x)| self.replace(result, x));
            }
            _ => self.emit_enclosing(Statement::Block(exit, rest)),
        }
    }

    /// Turns the last two ways out of a block into one, if they do no more than choose values.
    fn choose(&mut self, exit: &Exit, body: &mut Block) -> bool {
        let b = self.b;
        let is_cheap = |statement: &Statement| match *statement {
            Statement::Let(value) => {
                let is_costly = matches!(b.op(value), Op::Math(_) | Op::Aggregate)
                    || b.op(value) == Op::Binary(usm_ir::Binary::Div) && b.scalar(value).is_float();
                is_total(b, value) && !is_costly
            }
            _ => matches!(statement, Statement::Comment(_)),
        };
        // How many cheap statements come before the break that ends a block.
        let tail = |block: &[Statement]| match block {
            [before @ .., Statement::Break(to, _)] if *to == exit.label => {
                Some(before.iter().rev().take_while(|each| is_cheap(each)).count())
            }
            _ => None,
        };
        let Some(after) = tail(body) else { return false };
        let Some(at) = body.len().checked_sub(after + 2) else { return false };
        let Statement::If(test, then, otherwise) = &body[at] else { return false };
        let are_scalars = exit.results.iter().all(|&result| b.ty(result).scalar().is_some());
        let is_short = tail(then)
            .is_some_and(|cheap| cheap + 1 == then.len() && cheap + after <= MOST_SPECULATED);
        if !otherwise.is_empty() || !are_scalars || !is_short {
            return false;
        }
        let (test, mut then) = (*test, then.clone());
        let (Some(first), Some(second)) = (then.pop(), body.pop()) else { return false };
        body.splice(at..=at, then);
        let (choices, given) = b.capture(|| {
            let pairs = first.operands().into_iter().zip(second.operands());
            pairs.map(|(x, y)| if x == y { x } else { b.select(test, x, y) }).collect()
        });
        let given: Vec<Value> = given;
        let folded = choices.into_iter().filter(|choice| match *choice {
            Statement::Let(value) => {
                super::fold::fold(b, value).map(|simpler| self.replace(value, simpler)).is_none()
            }
            _ => true,
        });
        body.extend(folded);
        let given = given.into_iter().map(|value| self.survivor(value));
        body.push(Statement::Break(exit.label, given.collect()));
        true
    }

    pub(super) fn repeated(&mut self, exit: Exit, mut carried: Vec<Carried>, body: Block) {
        let b = self.b;
        let runs_once = leaves(&body);
        carried.retain(|own| {
            let is_constant = runs_once || own.next == own.value || own.next == own.first;
            is_constant.then(|| self.replace(own.value, own.first)).is_none()
        });
        if runs_once {
            return self.block(Statement::Block(exit, body));
        }
        walk(&body, &mut |statement| {
            if let Statement::Store(pointer, _) = *statement {
                *self.stores.entry(b.target(pointer).0).or_default() += 1;
            }
        });
        let body = self.scope(body, |_| ());
        for own in &mut carried {
            own.next = if leaves(&body) { own.value } else { self.resolve(own.next) };
        }
        self.emit_enclosing(Statement::Loop(exit, carried, body));
    }

    /// A result needs no join if every way gives it one value from outside.
    fn emit_enclosing(&mut self, statement: Statement) {
        if let Some(exit) = statement.exit().filter(|exit| !exit.results.is_empty()) {
            let mut same: Option<Vec<Option<Value>>> = None;
            walk(std::slice::from_ref(&statement), &mut |inner| {
                if let Statement::Break(to, given) = inner
                    && *to == exit.label
                {
                    let same =
                        same.get_or_insert_with(|| given.iter().copied().map(Some).collect());
                    same.iter_mut()
                        .zip(given)
                        .for_each(|(all, x)| *all = all.filter(|all| all == x));
                }
            });
            let inner = statement.inner_values();
            for (&result, same) in exit.results.iter().zip(same.into_iter().flatten()) {
                same.filter(|value| !inner.contains(value)).inspect(|&x| self.replace(result, x));
            }
        }
        self.b.emit(statement);
    }
}
