//! Removes the copies of arrays and structs that only move them.
//!
//! `let mut own = [0; N];` is lowered as a variable that is filled, a load of it, and a store to
//! `own`. If the first variable is never used again, and the second never was, they can be one.
//! Likewise a variable that only ever holds a copy of a table can be that table.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use usm_ir::{Block, Builder, Input, Op, Region, Space, Statement, Value};

use crate::Context;
use crate::analysis::pointers::tenants;
use crate::rewrite::rewrite;

/// How a region is used. Statements are known by their places, in the order of the text.
#[derive(Clone, Copy, Default)]
struct Life {
    first: usize,
    last: usize,
    starts_with_store: bool,
    stores: usize,
}

/// A store of a whole variable, with what was loaded from the whole of another or of a table.
struct Move {
    from: Value,
    to: Value,
    loaded_at: usize,
    stored_at: usize,
    /// The index of the innermost loop around it.
    inside: Option<usize>,
}

#[derive(Default)]
struct Survey {
    place: usize,
    lives: HashMap<Region, Life>,
    loads: HashMap<Value, (Value, usize)>,
    moves: Vec<Move>,
    loops: Vec<Range<usize>>,
}

impl Survey {
    fn block(&mut self, b: &Builder, block: &[Statement], inside: Option<usize>) {
        for statement in block {
            self.place += 1;
            match *statement {
                Statement::Let(value) => {
                    let definition = b.definition(value);
                    if let Op::Load { .. } = definition.op {
                        let from = definition.operands[0];
                        self.touch(b, from, false);
                        if definition.ty.parts() > 0 && b.op(from).is_ambient() {
                            self.loads.insert(value, (from, self.place));
                        }
                    }
                }
                Statement::Store(to, value) => {
                    self.touch(b, to, true);
                    if let Some(&(from, loaded_at)) = self.loads.get(&value) {
                        self.moves.push(Move {
                            from,
                            to,
                            loaded_at,
                            stored_at: self.place,
                            inside,
                        });
                    }
                }
                Statement::If(_, ref then, ref otherwise) => {
                    [then, otherwise].into_iter().for_each(|branch| self.block(b, branch, inside));
                }
                Statement::Block(_, ref body) | Statement::Item(_, _, ref body) => {
                    self.block(b, body, inside)
                }
                Statement::Loop(_, _, ref body) => {
                    let own = self.loops.len();
                    self.loops.push(self.place..0);
                    self.block(b, body, Some(own));
                    self.loops[own].end = self.place + 1;
                }
                _ => {}
            }
        }
    }

    fn touch(&mut self, b: &Builder, pointer: Value, stores: bool) {
        let new = Life { first: self.place, starts_with_store: stores, ..Life::default() };
        let life = self.lives.entry(b.target(pointer).0).or_insert(new);
        life.last = self.place;
        life.stores += usize::from(stores);
    }
}

pub(crate) fn remove_moves(context: &Context<'_>, body: Block) -> Block {
    let (b, mut survey) = (context.b, Survey::default());
    survey.block(b, &body, None);
    let tenants = tenants(b);
    let space = |pointer| match b.op(pointer) {
        Op::Address(variable) => Some(b.variables.borrow()[variable.0].space),
        Op::Input(Input::Table(_)) => Some(Space::Global),
        _ => None,
    };
    let own_region = |pointer| {
        Some(b.target(pointer).0)
            .filter(|own| space(pointer) == Some(Space::Private) && tenants.get(own) == Some(&1))
    };

    let (mut replaced, mut unmoved) = (HashMap::new(), HashSet::new());
    for Move { from, to, loaded_at, stored_at, inside } in survey.moves {
        let from = replaced.get(&from).copied().unwrap_or(from);
        let Some(target) = own_region(to).filter(|_| b.target(from).1 == b.target(to).1) else {
            continue;
        };
        let (source, after) = (b.target(from).0, survey.lives[&target]);
        let (before, round) =
            (survey.lives[&source], inside.map_or(0..usize::MAX, |own| survey.loops[own].clone()));
        let is_table = matches!(space(from), Some(Space::Constant | Space::Global));
        let is_free = match is_table {
            true => after.stores == 1,
            // Rust lets no round of a loop read a variable that only an earlier round has set.
            false => {
                own_region(from).is_some()
                    && before.starts_with_store
                    && before.last == loaded_at
                    && round.contains(&before.first)
                    && round.contains(&after.last)
            }
        };
        if is_free && after.first == stored_at {
            b.relocate(target, space(from).unwrap_or(Space::Private));
            b.unify(&b.ty(from), &b.ty(to));
            survey.lives.insert(
                source,
                Life { last: after.last, stores: before.stores + after.stores, ..before },
            );
            if let (Op::Address(kept), Op::Address(gone), false) = (b.op(from), b.op(to), is_table)
            {
                let mut variables = b.variables.borrow_mut();
                variables[kept.0].name = variables[gone.0].name.clone();
            }
            replaced.insert(to, from);
            unmoved.insert(to);
        }
    }

    let replace = |value: &mut Value| *value = replaced.get(value).copied().unwrap_or(*value);
    b.values.borrow_mut().iter_mut().flat_map(|value| &mut value.operands).for_each(replace);
    rewrite(b, body, &mut |mut statement| {
        if let Statement::Store(to, value) = &mut statement {
            // The first store to such a variable is the move.
            if unmoved.remove(to) {
                return;
            }
            [to, value].into_iter().for_each(replace);
        }
        b.emit(statement);
    })
}
