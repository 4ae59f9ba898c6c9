//! Cuts code into pieces, so that every work-item passes the places between them.
//!
//! A jump out of a piece sets `skip` instead, and the pieces on its way do nothing. A value that a
//! later piece uses goes through a variable, which hides its proofs from the verifier.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Block, Builder, Label, Op, Scalar, Statement, Value, walk, walk_mut};

use crate::rewrite::{replace_reads, rewrite};

pub(crate) struct Pieces<'a> {
    b: &'a Builder,
    /// Zero, or one more than the label that the work-item is on its way to.
    skip: Value,
    /// A variable that holds zero, and that each test of `skip` is to read with a volatile load.
    pin: Option<Value>,
    /// The statements that are not emitted yet.
    piece: Block,
    /// The variable of each value of an earlier piece.
    homes: FxHashMap<Value, Value>,
    /// The labels that a work-item may be on its way to.
    pending: Vec<Label>,
}

impl<'a> Pieces<'a> {
    pub(crate) fn new(b: &'a Builder, skip: Value, pin: Option<Value>) -> Self {
        Self { b, skip, pin, piece: Block::new(), homes: FxHashMap::default(), pending: Vec::new() }
    }

    pub(crate) fn push(&mut self, statement: Statement) {
        self.piece.push(statement);
    }

    pub(crate) fn pending(&self) -> &[Label] {
        &self.pending
    }

    fn number(&self, to: Option<Label>) -> Value {
        self.b.constant(Scalar::U32, to.map_or(0, |label| label.0 as u64 + 1))
    }

    /// Whether the work-item is on its way to this label, or to none.
    pub(crate) fn skips(&self, to: Option<Label>) -> Value {
        let b = self.b;
        let zero = self.pin.map(|pin| b.define(Scalar::U32, Op::Load { volatile: true }, &[pin]));
        b.eq(zero.into_iter().fold(b.load(self.skip), |x, y| b.or(x, y)), self.number(to))
    }

    /// Ends the piece, and lets those go on who were on their way to this label.
    pub(crate) fn arrive(&mut self, label: Label) {
        self.end_piece();
        if let Some(at) = self.pending.iter().position(|&pending| pending == label) {
            self.pending.remove(at);
            self.b.when(self.skips(Some(label)), || self.b.store(self.skip, self.number(None)));
        }
    }

    pub(crate) fn end_piece(&mut self) {
        let (b, piece) = (self.b, std::mem::take(&mut self.piece));
        if piece.is_empty() {
            return;
        }
        let (end, mut inside) = (b.label(), FxHashSet::default());
        walk(&piece, &mut |statement| inside.extend(statement.exit().map(|exit| exit.label)));
        let piece = rewrite(b, self.through_variables(piece), &mut |statement| match statement {
            Statement::Break(label, _) if !inside.contains(&label) => {
                if !self.pending.contains(&label) {
                    self.pending.push(label);
                }
                b.store(self.skip, self.number(Some(label)));
                b.emit(Statement::leave(end));
            }
            other => b.emit(other),
        });
        b.when(self.skips(None), || b.emit(Statement::Block(end.into(), piece)));
    }

    /// A value, between two pieces. Where its piece was skipped, it is zero or an earlier one.
    pub(crate) fn read(&self, value: Value) -> Value {
        self.homes.get(&value).map_or(value, |&home| self.b.load(home))
    }

    /// Loads what a piece needs of earlier ones, and stores all that it computes. Most of those stores
    /// are dead code.
    fn through_variables(&mut self, mut piece: Block) -> Block {
        let (b, mut loaded) = (self.b, FxHashMap::default());
        let write = || {
            walk_mut(&mut piece, &mut |statement| {
                replace_reads(b, statement, |x| *loaded.entry(x).or_insert_with(|| self.read(x)));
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
