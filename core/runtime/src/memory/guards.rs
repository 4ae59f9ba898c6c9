//! The ranges of an array that the host is working on.
//!
//! Borrows keep commands away from a guard, and no command waits for one. Only a group or a replay
//! is submitted without borrowing its arrays, and has to ask.

use std::ops::Range;

use smallvec::SmallVec;

#[derive(Default)]
pub(crate) struct Guards {
    taken: u64,
    /// Those that have been neither dropped nor proved dead.
    open: SmallVec<[Guard; 1]>,
}

struct Guard {
    number: u64,
    range: Range<usize>,
    writes: bool,
    /// Whether the user has it, and so may forget it.
    is_lent: bool,
}

impl Guard {
    fn excludes(&self, range: &Range<usize>, writes: bool) -> bool {
        (self.writes || writes) && self.range.start.max(range.start) < self.range.end.min(range.end)
    }
}

impl Guards {
    /// Whether a guard may be alive that forbids such a use.
    pub(crate) fn forbid(&self, range: &Range<usize>, writes: bool) -> bool {
        self.open.iter().any(|guard| guard.excludes(range, writes))
    }

    /// Notes a borrow for such a use. A guard that would forbid it must have been forgotten.
    pub(crate) fn note_borrow(&mut self, range: &Range<usize>, writes: bool) {
        self.open.retain(|guard| !(guard.is_lent && guard.excludes(range, writes)));
    }

    /// Notes that the user's handle is gone, as every guard then is.
    pub(crate) fn clear(&mut self) {
        self.open.clear();
    }

    /// Adds a guard, for which the range is borrowed, and returns its number. If it `is_lent`, a
    /// later borrow proves that it was forgotten.
    pub(crate) fn open(&mut self, range: Range<usize>, writes: bool, is_lent: bool) -> u64 {
        self.note_borrow(&range, writes);
        self.taken += 1;
        self.open.push(Guard { number: self.taken, range, writes, is_lent });
        self.taken
    }

    pub(crate) fn close(&mut self, number: u64) {
        self.open.retain(|guard| guard.number != number);
    }
}
