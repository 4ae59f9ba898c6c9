//! Guards, live and forgotten.

use crate::program::Span;
use crate::set::{Id, Set};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Live,
    Forgotten,
    /// Forgotten, and since then borrowed by a call that used no element or that failed. That
    /// proves it dead, but the runtime need not notice.
    Doubtful,
}

struct Guard {
    id: Id,
    span: Span,
    writes: bool,
    state: State,
}

impl Guard {
    fn conflicts(&self, span: Span, writes: bool) -> bool {
        (writes || self.writes) && self.span.overlaps(span)
    }
}

/// The guards that are live, or that the runtime may believe to be.
#[derive(Default)]
pub(crate) struct Guards(Vec<Guard>);

impl Guards {
    fn live(&self) -> impl Iterator<Item = &Guard> {
        self.0.iter().filter(|guard| guard.state == State::Live)
    }

    pub(crate) fn ids(&self) -> Set {
        self.live().map(|guard| guard.id).collect()
    }

    /// The span of a live guard, and whether it writes.
    pub(crate) fn get(&self, id: Id) -> Option<(Span, bool)> {
        self.live().find(|guard| guard.id == id).map(|guard| (guard.span, guard.writes))
    }

    /// Whether the borrow checker would let a span be borrowed.
    pub(super) fn lend(&self, span: Span, writes: bool) -> bool {
        !self.live().any(|guard| guard.conflicts(span, writes))
    }

    pub(super) fn any_on(&self, array: Id) -> bool {
        self.live().any(|guard| guard.span.array == array)
    }

    /// Whether a replay with this use has to be refused.
    pub(crate) fn must_refuse(&self, span: Span, writes: bool) -> bool {
        self.0.iter().any(|guard| guard.state != State::Doubtful && guard.conflicts(span, writes))
    }

    /// Whether a replay with this use may be refused.
    pub(crate) fn may_refuse(&self, span: Span, writes: bool) -> bool {
        self.0.iter().any(|guard| guard.conflicts(span, writes))
    }

    pub(super) fn take(&mut self, id: Id, span: Span, writes: bool) {
        self.0.push(Guard { id, span, writes, state: State::Live });
    }

    pub(super) fn release(&mut self, id: Id, forget: bool) {
        self.0.retain(|guard| guard.id != id || forget);
        self.0.iter_mut().filter(|guard| guard.id == id).for_each(|g| g.state = State::Forgotten);
    }

    /// Notes a borrow, before it is known whether its call succeeds.
    pub(crate) fn doubt(&mut self, span: Span, writes: bool) {
        let dead = self.0.iter_mut().filter(|guard| guard.conflicts(span, writes));
        dead.for_each(|guard| guard.state = State::Doubtful);
    }

    /// Notes a use, which proves the guards that it conflicts with dead.
    pub(super) fn disprove(&mut self, span: Span, writes: bool) {
        self.0.retain(|guard| !guard.conflicts(span, writes));
    }
}
