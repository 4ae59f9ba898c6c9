//! Brings every work-item that a device needs at a meeting there, even if the source leads it past.
//!
//! A device may hang at a barrier that some work-items miss. And where it emulates sub-groups, their
//! operations have barriers of the whole work-group in them. So the code around such a meeting is cut
//! into [pieces](crate::pieces). A work-item that jumps only skips those, and comes to each meeting
//! between them. The branches that remain depend on [votes](super::votes):
//!
//! ```text
//! loop {                             loop {
//!     if done { break }                  if skip == 0 { if done { skip = 1 } }
//!     %all = Attendance                  vote on skip == 0
//!     check %all               →         if nobody { break }
//!     barrier                            if skip == 0 { check everybody }
//!     …                                  barrier
//! }                                      if skip == 0 { … }
//!                                    }
//!                                    if skip == 1 { skip = 0 }
//! ```
//!
//! A statement whose meetings are all proved stays as it is, inside one piece.

use usm_ir::{Block, Bounds, Builder, Label, Level, Op, Scalar, Statement, walk};

use super::attendance::attendance;
use super::votes::{Tally, Votes};
use crate::Context;
use crate::analysis::statements::escapes;
use crate::analysis::uniformity::{Uniformity, meeting};
use crate::pieces::Pieces;
use crate::team::Team;

/// Whether a kernel needs this pass.
pub(crate) fn may_hang(context: &Context<'_>, body: &[Statement]) -> bool {
    let uniformity = Uniformity::of(context.b, body, context.frame.team, &[]);
    body.iter().any(|statement| statement.contains(&|inner| uniformity.may_hang(inner)))
}

/// Afterwards no pointer names its check, so the verifier has to have seen those.
pub(crate) fn converge(context: &Context<'_>, body: Block) -> Block {
    let (b, team) = (context.b, context.frame.team);
    let uniformity = Uniformity::of(b, &body, team, &[]);
    let converger = Converger { b, team, uniformity, votes: Votes::new(b, team) };
    let body = converger.together(&body);
    walk(&body, &mut |statement| {
        if let Statement::Let(pointer) = *statement
            && let Op::Offset(Bounds::Checked(()) | Bounds::CheckedAxes(())) = b.op(pointer)
        {
            b.change(pointer, Op::Offset(Bounds::Proved), &b.operands(pointer)[..2]);
        }
    });
    [converger.votes.preparation(), body].concat()
}

struct Converger<'a> {
    b: &'a Builder,
    team: Team,
    uniformity: Uniformity<'a>,
    votes: Votes<'a>,
}

impl Converger<'_> {
    fn may_hang(&self, statement: &Statement) -> bool {
        statement.contains(&|inner| self.uniformity.may_hang(inner))
    }

    /// The largest team that the device needs at any meeting in some code.
    fn needed(&self, block: &[Statement]) -> Level {
        let mut needed = Level::Item;
        walk(block, &mut |statement| {
            if let Some((level, _)) = meeting(self.b, statement) {
                needed = needed.min(self.team.needed_for(level));
            }
        });
        needed
    }

    /// Whether that team may come apart on its way into a statement, or between the rounds of a loop.
    fn is_cut(&self, statement: &Statement) -> bool {
        let own = match statement {
            Statement::If(test, ..) => self.uniformity.value(*test),
            Statement::Loop(exit, ..) => self.uniformity.of_loop(exit.label),
            _ => Level::Group,
        };
        own.max(self.uniformity.control(statement)) > self.needed(std::slice::from_ref(statement))
    }

    /// Rewrites a block that whole teams enter. Its jumps to outside are made at its end.
    fn together(&self, block: &[Statement]) -> Block {
        let b = self.b;
        let Some(last) = block.iter().rposition(|statement| self.is_cut(statement)) else {
            return block.iter().map(|statement| self.uncut(statement)).collect();
        };
        let first = block[..last].iter().position(|each| self.is_cut(each) || escapes(each));
        let (before, rest) = block.split_at(first.unwrap_or(last));
        let write = || {
            before.iter().for_each(|statement| b.emit(self.uncut(statement)));
            let skip = b.variable("skip", Scalar::U32);
            b.store(skip, b.constant(Scalar::U32, 0));
            let pieces = &mut Pieces::new(b, skip, None);
            self.sequence(pieces, rest);
            pieces.pending().iter().for_each(|&to| b.break_if(pieces.skips(Some(to)), to));
        };
        b.capture(write).0
    }

    fn uncut(&self, statement: &Statement) -> Statement {
        match statement {
            _ if !self.may_hang(statement) => statement.clone(),
            Statement::If(test, then, otherwise) => {
                Statement::If(*test, self.together(then), self.together(otherwise))
            }
            Statement::Block(exit, body) => Statement::Block(exit.clone(), self.together(body)),
            Statement::Loop(exit, _, body) => {
                Statement::Loop(exit.clone(), Vec::new(), self.together(body))
            }
            _ => unreachable!("a meeting that may hang is cut"),
        }
    }

    /// Emits a block in pieces. A team leaves it early if all its members are skipping.
    fn sequence(&self, pieces: &mut Pieces<'_>, block: &[Statement]) {
        let (b, end) = (self.b, self.b.label());
        pieces.end_piece();
        let (body, ()) = b.capture(|| self.statements(pieces, block, end, false));
        b.emit(Statement::Block(end.into(), body));
    }

    /// `end` leads out of the block. A loop has to ask in each round whether anybody is left in it.
    fn statements(&self, pieces: &mut Pieces<'_>, block: &[Statement], end: Label, is_loop: bool) {
        let (b, needed, mut must_ask) = (self.b, self.needed(block), is_loop);
        let vote = |pieces: &Pieces<'_>, level| {
            let tally = self.votes.take(level, pieces.skips(None));
            if level == needed {
                b.break_if(b.not(tally.anybody), end);
            }
            tally
        };
        for statement in block {
            if !self.is_cut(statement) {
                pieces.push(self.uncut(statement));
                continue;
            }
            pieces.end_piece();
            let asked = std::mem::take(&mut must_ask).then(|| vote(pieces, needed));
            match attendance(b, statement).zip(meeting(b, statement)) {
                Some((value, _)) if !self.uniformity.may_be_missed(statement) => {
                    b.redefine(value, b.boolean(true));
                }
                Some((value, (level, _))) => {
                    let Tally { everybody, .. } =
                        asked.filter(|_| level == needed).unwrap_or_else(|| vote(pieces, level));
                    b.redefine(value, everybody);
                }
                None => self.cut(pieces, statement),
            }
        }
        assert!(!must_ask, "a loop that is cut has a statement that is");
        pieces.end_piece();
    }

    fn cut(&self, pieces: &mut Pieces<'_>, statement: &Statement) {
        let b = self.b;
        match statement {
            Statement::If(test, then, otherwise) => {
                let (second, end) = (b.label(), b.label());
                pieces.push(Statement::If(*test, Vec::new(), vec![Statement::leave(second)]));
                self.sequence(pieces, then);
                if !otherwise.is_empty() {
                    pieces.push(Statement::leave(end));
                }
                pieces.arrive(second);
                self.sequence(pieces, otherwise);
                pieces.arrive(end);
            }
            Statement::Block(exit, body) => {
                self.sequence(pieces, body);
                pieces.arrive(exit.label);
            }
            Statement::Loop(exit, _, body) => {
                b.repeat(|end| self.statements(pieces, body, end, true));
                pieces.arrive(exit.label);
            }
            &Statement::Let(value) => {
                let mut operands =
                    Vec::from_iter(b.operands(value).into_iter().map(|x| pieces.read(x)));
                // The member to read from is known to exist only where the source gets here.
                if let Some(from) = operands.get_mut(1) {
                    *from = b.select(pieces.skips(None), *from, b.like(*from, 0));
                }
                b.change(value, b.op(value), &operands);
                b.emit(statement.clone());
            }
            barrier => b.emit(barrier.clone()),
        }
    }
}
