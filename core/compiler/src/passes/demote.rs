//! Turns joins back into variables, which is the form that every driver's language has.

use rustc_hash::FxHashMap;
use usm_ir::{Block, Builder, Label, Op, Statement, Value};

use crate::Context;
use crate::analysis::statements::breaks_to;

/// The most early exits of a block that become `else`s, each of which nests the rest deeper.
const MOST_ELSES: usize = 4;

pub(crate) fn demote(context: &Context<'_>, body: Block) -> Block {
    Demoter { context, b: context.b, results: FxHashMap::default() }.block(body)
}

struct Demoter<'a> {
    context: &'a Context<'a>,
    b: &'a Builder,
    /// The variables of each exit.
    results: FxHashMap<Label, Vec<Value>>,
}

impl Demoter<'_> {
    fn variable(&self, join: Value) -> Value {
        let definition = self.b.definition(join);
        let address =
            self.b.variable(definition.name.as_deref().unwrap_or("joined"), definition.ty);
        self.context.joined.borrow_mut().insert(address);
        address
    }

    fn load(&self, join: Value, variable: Value) {
        self.b.change(join, Op::Load { volatile: false }, &[variable]);
        self.b.emit(Statement::Let(join));
    }

    fn block(&mut self, block: Block) -> Block {
        let b = self.b;
        b.capture(|| block.into_iter().for_each(|statement| self.statement(statement))).0
    }

    fn statement(&mut self, mut statement: Statement) {
        let b = self.b;
        let results = statement.exit_mut().map(|exit| std::mem::take(&mut exit.results));
        let results = Vec::from_iter(results.into_iter().flatten().map(|x| (x, self.variable(x))));
        if let Some(exit) = statement.exit() {
            self.results
                .insert(exit.label, results.iter().map(|(_, variable)| *variable).collect());
        }
        // A fault gives no results. One from an earlier time might be a length that is too long now.
        if self.context.may_be_cut_short(&statement) {
            let scalars = results.iter().filter_map(|&(join, to)| Some((b.ty(join).scalar()?, to)));
            scalars.for_each(|(ty, variable)| b.store(variable, b.constant(ty, 0)));
        }
        match &mut statement {
            Statement::Break(label, given) => {
                let pairs = self.results[label].iter().zip(std::mem::take(given));
                pairs.for_each(|(&variable, value)| b.store(variable, value));
            }
            Statement::Loop(_, carried, body) => {
                let carried = std::mem::take(carried);
                let variables = Vec::from_iter(carried.iter().map(|own| self.variable(own.value)));
                let pairs = || carried.iter().zip(&variables);
                pairs().for_each(|(own, &variable)| b.store(variable, own.first));
                let inner = std::mem::take(body);
                (*body, ()) = b.capture(|| {
                    pairs().for_each(|(own, &variable)| self.load(own.value, variable));
                    inner.into_iter().for_each(|statement| self.statement(statement));
                    pairs().for_each(|(own, &variable)| b.store(variable, own.next));
                });
            }
            other => other.blocks_mut().for_each(|x| *x = self.block(std::mem::take(x))),
        }
        if let Statement::Block(exit, body) | Statement::Item(exit, _, body) = &mut statement {
            fall_through(body, exit.label, MOST_ELSES);
        }
        match statement {
            Statement::Block(exit, body)
                if !body.iter().any(|each| breaks_to(each, exit.label)) =>
            {
                body.into_iter().for_each(|statement| b.emit(statement));
            }
            other => b.emit(other),
        }
        results.into_iter().for_each(|(join, variable)| self.load(join, variable));
    }
}

/// Removes the breaks that go where the end of a block leads anyway.
fn fall_through(block: &mut Block, label: Label, elses: usize) {
    let ends_there =
        |block: &Block| matches!(block.last(), Some(Statement::Break(to, _)) if *to == label);
    if ends_there(block) {
        block.pop();
    }
    let is_early_exit = |statement: &Statement| matches!(statement, Statement::If(_, then, otherwise) if ends_there(then) && otherwise.is_empty());
    if block.iter().filter(|statement| is_early_exit(statement)).count() <= elses
        && let Some(first) = block.iter().position(is_early_exit)
    {
        let rest = block.split_off(first + 1);
        if let Some(Statement::If(_, _, otherwise)) = block.last_mut() {
            *otherwise = rest;
        }
    }
    if let Some(Statement::If(_, then, otherwise)) = block.last_mut() {
        [then, otherwise]
            .into_iter()
            .for_each(|arm| fall_through(arm, label, elses.saturating_sub(1)));
    }
}
