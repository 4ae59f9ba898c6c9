//! The state machine that takes a command through its phases.
//!
//! An unfinished command is always in exactly one place: a [`Worklist`], the watchers of one
//! predecessor, or the hands of whatever runs it. Whoever takes it from there asks
//! [`Progress::next`] what to do, until that is to wait. So nothing is counted, nothing recurses,
//! and no thread is hopped to when a command is ready at once.

use std::task::Waker;

use smallvec::SmallVec;

use super::{Edges, Node, NodeRef, Phase};
use crate::support::Error;

/// Commands that may be able to move on.
pub(crate) struct Worklist<C> {
    pub(crate) nodes: SmallVec<[NodeRef<C>; 4]>,
    /// The futures whose commands have retired.
    pub(crate) wakers: Vec<Waker>,
}

impl<C> Default for Worklist<C> {
    fn default() -> Self {
        Self { nodes: SmallVec::new(), wakers: Vec::new() }
    }
}

impl<C> Worklist<C> {
    pub(crate) fn extend(&mut self, nodes: impl IntoIterator<Item = NodeRef<C>>) {
        self.nodes.extend(nodes);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.wakers.is_empty()
    }
}

/// What is to be done for a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// Nothing. It is parked on a predecessor, whose next change of phase puts it in a worklist.
    Wait,
    /// Moving it to this phase.
    Enter(Phase),
    /// Finding its memory, which may add edges.
    Bind,
    /// Starting its work. Whatever ends that retires it.
    Run,
    /// Retiring it without its work. Its predecessors are all retired.
    Skip,
}

/// The part of a command's state that only the thread which is moving it on sees.
pub(crate) struct Progress<C> {
    pub(crate) edges: Edges<C>,
    /// How many edges are known to meet the condition that is being waited for.
    satisfied: usize,
    pub(crate) is_bound: bool,
    /// Why the command itself failed.
    pub(crate) failure: Option<Error>,
    /// Set if it will not run. It still retires only after its predecessors.
    pub(crate) is_skipped: bool,
}

impl<C> Default for Progress<C> {
    fn default() -> Self {
        let (edges, satisfied, is_bound, failure, is_skipped) = Default::default();
        Self { edges, satisfied, is_bound, failure, is_skipped }
    }
}

impl<C> Progress<C> {
    /// What `node` needs next. It may start behind a dispatched predecessor that it `can_follow`.
    pub(crate) fn next(
        &mut self,
        node: &NodeRef<C>,
        is_host_task: bool,
        can_follow: impl Fn(&C) -> bool,
    ) -> Next {
        if let own @ (Phase::Held | Phase::BehindHostTask) = node.phase()
            && (own == Phase::Held || !is_host_task)
        {
            if !self.awaits(node, |_, phase| phase > own) {
                return Next::Wait;
            }
            self.satisfied = 0;
            let follows_task =
                || self.edges.starting_at(0).any(|before| before.phase() == Phase::BehindHostTask);
            let may_block = own == Phase::Held && (is_host_task || follows_task());
            return Next::Enter(if may_block { Phase::BehindHostTask } else { Phase::Free });
        }
        if !self.is_skipped {
            if !self.awaits(node, |before, phase| phase == Phase::Dispatched && can_follow(before))
            {
                return Next::Wait;
            }
            match self.edges.failure() {
                Some(cause) => self.abandon(cause.clone()),
                None => return if self.is_bound { Next::Run } else { Next::Bind },
            }
        }
        if self.awaits(node, |_, _| false) { Next::Skip } else { Next::Wait }
    }

    /// Fails a command that has not started.
    pub(crate) fn abandon(&mut self, cause: Error) {
        (self.failure, self.is_skipped, self.satisfied) = (Some(cause), true, 0);
    }

    /// Settles a command that is finished, as all its predecessors are, and starts afresh.
    pub(crate) fn settle(&mut self, node: &Node<C>) {
        // An inherited cause comes first: the command's own may only follow from bad input.
        let failure = self.edges.failure().cloned().or(self.failure.take());
        failure.iter().for_each(|cause| cause.note_failed_command());
        node.settle(failure.map_or(Ok(()), Err));
        self.edges.clear();
        (self.satisfied, self.is_skipped, self.is_bound) = (0, false, false);
    }

    /// Whether every predecessor is retired or `enough`. If not, the command is parked on one.
    fn awaits(&mut self, node: &NodeRef<C>, enough: impl Fn(&C, Phase) -> bool) -> bool {
        for before in self.edges.starting_at(self.satisfied) {
            loop {
                let phase = before.phase();
                if phase == Phase::Retired || enough(before, phase) {
                    break;
                }
                if before.park(node, phase) {
                    return false;
                }
            }
            self.satisfied += 1;
        }
        true
    }
}
