//! The ranges of an array that the host is working on.
//!
//! Borrows keep commands away from a guard, and no command waits for one. Only a group or a replay
//! is submitted without borrowing its arrays, and has to ask.

use std::ops::Range;

use smallvec::SmallVec;

use super::Storage;
use crate::graph::Access;

#[derive(Default)]
pub(super) struct Guards {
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
    fn excludes(&self, range: &Range<usize>, access: Access) -> bool {
        (self.writes || access.writes())
            && self.range.start.max(range.start) < self.range.end.min(range.end)
    }
}

impl Guards {
    /// Whether a guard may be alive that forbids such a use.
    pub(super) fn forbid(&self, range: &Range<usize>, access: Access) -> bool {
        self.open.iter().any(|guard| guard.excludes(range, access))
    }

    /// Notes a borrow for such a use. A guard that would forbid it must have been forgotten.
    pub(super) fn note_borrow(&mut self, range: &Range<usize>, access: Access) {
        self.open.retain(|guard| !(guard.is_lent && guard.excludes(range, access)));
    }

    /// Notes that the user's handle is gone, as every guard then is.
    pub(super) fn clear(&mut self) {
        self.open.clear();
    }

    /// Adds a guard, for which the range is borrowed. The result takes the array's lock to drop.
    pub(super) fn open<'a>(
        &mut self,
        storage: &'a Storage,
        range: Range<usize>,
        access: Access,
    ) -> HostAccess<'a> {
        self.note_borrow(&range, access);
        self.taken += 1;
        let start = storage.home.plus(range.start).address;
        self.open.push(Guard { number: self.taken, range, writes: access.writes(), is_lent: true });
        HostAccess { storage, number: self.taken, start }
    }
}

/// The host's hold on a range of an array, which no replay can then conflict with.
pub struct HostAccess<'a> {
    storage: &'a Storage,
    number: u64,
    start: usize,
}

impl HostAccess<'_> {
    /// Keeps the hold through the commands that the runtime itself submits under the same borrow.
    pub(super) fn keep(self) -> Self {
        let mut state = self.storage.state.lock();
        state.guards.open.iter_mut().for_each(|guard| guard.is_lent &= guard.number != self.number);
        drop(state);
        self
    }

    /// The first byte of the range.
    pub fn start<T>(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.start)
    }
}

impl Drop for HostAccess<'_> {
    fn drop(&mut self) {
        self.storage.state.lock().guards.open.retain(|guard| guard.number != self.number);
    }
}
