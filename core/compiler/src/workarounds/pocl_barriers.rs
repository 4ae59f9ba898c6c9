//! PoCL cuts a kernel at its barriers, and runs each piece as a loop over the work-group. It may send
//! all work-items one way where they should branch apart: near a barrier that is inside a condition,
//! at the end of a round of a loop that waits, and straight after any barrier.
//!
//! So it is given only the simplest shape. No barrier is conditional, and a loop that waits ends each
//! round with a barrier and its one test. A jump past a barrier sets `skip` instead, and the pieces
//! on its way do nothing:
//!
//! ```text
//! loop {                             loop {
//!     barrier                            barrier
//!     if done { break }       →          if skip == 0 { 'piece: {
//!     if i < stride { … }                    if done { skip = 1; break 'piece }
//! }                                          if i < stride { … }
//!                                        } }
//!                                        barrier
//!                                        if skip != 0 { break }
//!                                    }
//!                                    if skip == 1 { skip = 0 }
//! ```
//!
//! The whole group goes round such a loop or none of it does, or the kernel would have been refused.
//! A value that a later piece uses goes through a variable, which hides its proofs from the verifier.
//! So this comes after that.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Block, Builder, Label, Level, Op, Scalar, Statement, Value, walk, walk_mut};

use super::pocl_loops::{hide_loops, own_zero};
use crate::Context;
use crate::passes::dead_code;
use crate::rewrite::{replace_reads, rewrite};

const BARRIER: Statement = Statement::Barrier { level: Level::Group, mask: None, site: 0 };

pub(crate) fn flatten_barriers(context: &Context<'_>, body: Block) -> Block {
    if !context.features.needs_flat_barriers {
        return body;
    }
    if !body.iter().any(waits) {
        return hide_loops(context, body);
    }
    let b = context.b;
    let mut flattener = Flattener {
        b,
        skip: b.variable("skip", Scalar::U32),
        zero: b.variable("zero", Scalar::U32),
        piece: Block::new(),
        homes: FxHashMap::default(),
        skipped_to: FxHashSet::default(),
    };
    let (mut flat, ()) = b.capture(|| b.store(flattener.zero, own_zero(b)));
    flat.extend(flattener.whole(body));
    dead_code(context, flat)
}

fn waits(statement: &Statement) -> bool {
    statement.contains(&|inner| matches!(inner, Statement::Barrier { mask: None, .. }))
}

struct Flattener<'a> {
    b: &'a Builder,
    /// Zero, or one more than the label that the work-item is on its way to.
    skip: Value,
    /// Holds `own_zero`, so that PoCL adds no barrier to a loop in a piece.
    zero: Value,
    /// The statements that are not emitted yet. None of them waits.
    piece: Block,
    /// The variable of each value of an earlier piece.
    homes: FxHashMap<Value, Value>,
    skipped_to: FxHashSet<Label>,
}

impl Flattener<'_> {
    fn whole(&mut self, block: Block) -> Block {
        let b = self.b;
        let write = || {
            self.block(block);
            self.end_piece();
        };
        b.capture(write).0
    }

    fn block(&mut self, block: Block) {
        let b = self.b;
        for statement in block {
            match statement {
                _ if !waits(&statement) => self.piece.push(statement),
                Statement::Block(exit, body) => {
                    self.block(body);
                    self.arrive(exit.label);
                }
                Statement::If(test, then, otherwise) => {
                    let (second, end) = (b.label(), b.label());
                    self.piece.push(Statement::If(test, vec![], vec![Statement::leave(second)]));
                    self.block(then);
                    self.piece.extend((!otherwise.is_empty()).then(|| Statement::leave(end)));
                    self.arrive(second);
                    self.block(otherwise);
                    self.arrive(end);
                }
                Statement::Loop(exit, _, body) => {
                    self.end_piece();
                    let (label, mut round) = (exit.label, self.whole(body));
                    round.push(BARRIER);
                    round.extend(b.capture(|| b.break_if(b.not(self.skips(None)), label)).0);
                    b.emit(Statement::Loop(exit, Vec::new(), round));
                    self.arrive(label);
                }
                barrier => {
                    self.end_piece();
                    b.emit(barrier);
                }
            }
        }
    }

    fn number(&self, to: Option<Label>) -> Value {
        self.b.constant(Scalar::U32, to.map_or(0, |label| label.0 as u64 + 1))
    }

    /// Whether the work-item is on its way to this label, or to none. PoCL takes a branch to be uniform
    /// if no instruction comes between a barrier and it, so this has a load that cannot be moved.
    fn skips(&self, to: Option<Label>) -> Value {
        let (b, zero) =
            (self.b, self.b.define(Scalar::U32, Op::Load { volatile: true }, &[self.zero]));
        b.eq(b.or(b.load(self.skip), zero), self.number(to))
    }

    fn arrive(&mut self, label: Label) {
        self.end_piece();
        if self.skipped_to.contains(&label) {
            self.b.when(self.skips(Some(label)), || self.b.store(self.skip, self.number(None)));
        }
    }

    fn end_piece(&mut self) {
        let (b, piece) = (self.b, std::mem::take(&mut self.piece));
        if piece.is_empty() {
            return;
        }
        let (end, mut inside) = (b.label(), FxHashSet::default());
        walk(&piece, &mut |statement| inside.extend(statement.exit().map(|exit| exit.label)));
        let piece = rewrite(b, self.through_variables(piece), &mut |statement| match statement {
            Statement::Break(label, _) if !inside.contains(&label) => {
                self.skipped_to.insert(label);
                b.store(self.skip, self.number(Some(label)));
                b.emit(Statement::leave(end));
            }
            other => b.emit(other),
        });
        b.when(self.skips(None), || b.emit(Statement::Block(end.into(), piece)));
    }

    /// Loads what a piece needs of earlier ones, and stores all that it computes. Most of those stores
    /// are dead code.
    fn through_variables(&mut self, mut piece: Block) -> Block {
        let (b, mut loaded) = (self.b, FxHashMap::default());
        let write = || {
            walk_mut(&mut piece, &mut |statement| {
                replace_reads(b, statement, |value| match self.homes.get(&value) {
                    Some(&home) => *loaded.entry(value).or_insert_with(|| b.load(home)),
                    None => value,
                });
            });
            for statement in piece {
                let own = if let Statement::Let(value) = statement { Some(value) } else { None };
                b.emit(statement);
                if let Some(value) = own {
                    // It has to start as zero: PoCL 7.1 gets a pointer wrong that is stored only once.
                    let home = b.variable("kept", b.ty(value));
                    b.store(home, value);
                    self.homes.insert(value, home);
                }
            }
        };
        b.capture(write).0
    }
}
