//! Votes of a work-group or a sub-group, which all its members take part in.
//!
//! A sub-group of the hardware has a ballot. Any other team has a word of local memory for each answer.
//! A member writes the number of the vote into its answer's word, and after a barrier looks which of
//! the two have that number. Even and odd votes have words of their own, so one barrier is enough.

use std::cell::OnceCell;

use usm_ir::{
    Block, Bounds, Builder, Collective, Level, Math, Op, Scalar, Space, Statement, Type, Value,
};

use crate::team::Team;

/// Whose answer was yes.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub(super) anybody: Value,
    pub(super) everybody: Value,
}

/// Pointers to the words of each team, and to the number of the last vote.
struct BallotBox {
    words: Value,
    len: usize,
    number: Value,
}

pub(super) struct Votes<'a> {
    b: &'a Builder,
    team: Team,
    /// For the work-group, and for its sub-groups.
    boxes: [OnceCell<BallotBox>; 2],
}

impl<'a> Votes<'a> {
    pub(super) fn new(b: &'a Builder, team: Team) -> Self {
        Self { b, team, boxes: Default::default() }
    }

    pub(super) fn take(&self, level: Level, answer: Value) -> Tally {
        let (b, team) = (self.b, self.team);
        if team.needed_for(level) == Level::SubGroup {
            let ballot =
                b.define(Scalar::U64, Op::Collective(level, Collective::Ballot, 0), &[answer]);
            // The hardware's sub-groups have at most 32 members.
            let count = b.math(Math::Popcount, &[b.convert(ballot, Scalar::U32)]);
            let len = team.run(b, team.sub_group_size).len;
            return Tally { anybody: b.ne(count, b.like(count, 0)), everybody: b.eq(count, len) };
        }
        let (teams, own) = match level {
            Level::Group => (1, b.size(0)),
            _ => (
                team.size().div_ceil(team.sub_group_size),
                b.div(b.convert(team.member(b), Scalar::U64), b.size(team.sub_group_size)),
            ),
        };
        let ballot_box = self.boxes[level as usize].get_or_init(|| BallotBox {
            words: b.declare(
                "votes",
                Type::from(Scalar::U64).array(4 * teams),
                Space::Local,
                Vec::new(),
            ),
            len: 4 * teams,
            number: b.variable("vote", Scalar::U64),
        });
        let number = b.add(b.load(ballot_box.number), b.size(1));
        b.store(ballot_box.number, number);
        let first = b.add(b.mul(own, b.size(4)), b.mul(b.and(number, b.size(1)), b.size(2)));
        let word = |answer| ballot_box.word(b, b.add(first, answer));
        b.store(word(b.select(answer, b.size(1), b.size(0))), number);
        b.emit(Statement::BARRIER);
        let [no, yes] = [0, 1].map(|answer| b.load(word(b.size(answer))));
        Tally { anybody: b.eq(yes, number), everybody: b.ne(no, number) }
    }

    /// What has to come before the first vote, since local memory may hold any number.
    pub(super) fn preparation(&self) -> Block {
        let (b, team) = (self.b, self.team);
        let clear = |ballot_box: &BallotBox| {
            let member = b.convert(team.member(b), Scalar::U64);
            for first in (0..ballot_box.len).step_by(team.size()) {
                let index = b.add(member, b.size(first));
                b.when(b.lt(index, b.size(ballot_box.len)), || {
                    b.store(ballot_box.word(b, index), b.size(0));
                });
            }
        };
        let (mut block, ()) =
            b.capture(|| self.boxes.iter().filter_map(OnceCell::get).for_each(clear));
        block.extend((!block.is_empty()).then_some(Statement::BARRIER));
        block
    }
}

impl BallotBox {
    fn word(&self, b: &Builder, index: Value) -> Value {
        b.offset(b.part(self.words, 0), index, Bounds::Member)
    }
}
