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
//! The whole group goes round such a loop or none of it does: `converge` has seen to that. The
//! [pieces](crate::pieces) hide proofs from the verifier, so this comes after that.

use usm_ir::{Block, Builder, Scalar, Statement};

use super::pocl_loops::{hide_loops, own_zero};
use crate::Context;
use crate::passes::dead_code;
use crate::pieces::Pieces;

pub(crate) fn flatten_barriers(context: &Context<'_>, body: Block) -> Block {
    if !context.features.needs_flat_barriers {
        return body;
    }
    if !body.iter().any(waits) {
        return hide_loops(context, body);
    }
    let b = context.b;
    // PoCL takes a branch to be uniform if no instruction comes between a barrier and it, so each test
    // has a load that cannot be moved. That is of `own_zero`, so PoCL adds no barrier to a piece's loops.
    let [skip, zero] = ["skip", "zero"].map(|name| b.variable(name, Scalar::U32));
    let mut flattener = Flattener { b, pieces: Pieces::new(b, skip, Some(zero)) };
    let (mut flat, ()) = b.capture(|| b.store(zero, own_zero(b)));
    flat.extend(flattener.whole(body));
    dead_code(context, flat)
}

fn waits(statement: &Statement) -> bool {
    statement.contains(&|inner| matches!(inner, Statement::Barrier { mask: None, .. }))
}

struct Flattener<'a> {
    b: &'a Builder,
    pieces: Pieces<'a>,
}

impl Flattener<'_> {
    fn whole(&mut self, block: Block) -> Block {
        let b = self.b;
        let write = || {
            self.block(block);
            self.pieces.end_piece();
        };
        b.capture(write).0
    }

    fn block(&mut self, block: Block) {
        let b = self.b;
        for statement in block {
            match statement {
                _ if !waits(&statement) => self.pieces.push(statement),
                Statement::Block(exit, body) => {
                    self.block(body);
                    self.pieces.arrive(exit.label);
                }
                Statement::If(test, then, otherwise) => {
                    let (second, end) = (b.label(), b.label());
                    self.pieces.push(Statement::If(test, vec![], vec![Statement::leave(second)]));
                    self.block(then);
                    if !otherwise.is_empty() {
                        self.pieces.push(Statement::leave(end));
                    }
                    self.pieces.arrive(second);
                    self.block(otherwise);
                    self.pieces.arrive(end);
                }
                Statement::Loop(exit, _, body) => {
                    self.pieces.end_piece();
                    let (label, mut round) = (exit.label, self.whole(body));
                    round.push(Statement::BARRIER);
                    round.extend(b.capture(|| b.break_if(b.not(self.pieces.skips(None)), label)).0);
                    b.emit(Statement::Loop(exit, Vec::new(), round));
                    self.pieces.arrive(label);
                }
                barrier => {
                    self.pieces.end_piece();
                    b.emit(barrier);
                }
            }
        }
    }
}
