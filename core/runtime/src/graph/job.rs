//! What a command does, uses and waits for.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Node, NodeRef, check_wait};
use crate::audit::Effect;
use crate::command::Work;
use crate::driver::{Location, Ticket};
use crate::memory::{Block, Claim, Storage};
use crate::queue::Membership;
use crate::throttle::Load;
use crate::trace::{self, Time};
use crate::{Error, Result};

/// How a command uses a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Reads and writes.
    Update,
    /// An update by a kernel that is known to store every element before it loads it.
    Store,
    /// A fill, or the destination of a copy. It clears an earlier failure.
    Overwrite,
}

impl Access {
    pub(crate) fn writes(self) -> bool {
        self != Self::Read
    }

    pub(crate) fn needs_contents(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }

    pub(crate) fn inherits_failure(self) -> bool {
        self != Self::Overwrite
    }
}

/// One range of bytes that a command uses.
pub(crate) struct Use {
    pub(crate) storage: Arc<Storage>,
    pub(crate) range: Range<usize>,
    pub(crate) access: Access,
    /// Whether the command works on its device's mirror, and not on the array's home.
    pub(crate) mirrored: bool,
}

/// The commands that come before one, each with whether its failure is passed on.
#[derive(Default)]
pub(crate) struct Edges(Vec<(NodeRef, bool)>);

impl Edges {
    pub(crate) fn add(&mut self, node: &NodeRef, passes_failure: bool) {
        if node.is_settled() && !(passes_failure && node.failure().is_some()) {
            return;
        }
        // A repeated edge is harmless, so only the latest few are searched.
        match self.0.iter_mut().rev().take(8).find(|(known, _)| known == node) {
            Some((_, passes)) => *passes |= passes_failure,
            None => self.0.push((node.clone(), passes_failure)),
        }
    }

    /// The predecessors, from the `first` that was added.
    pub(crate) fn starting_at(&self, first: usize) -> impl Iterator<Item = &NodeRef> {
        self.0[first..].iter().map(|(node, _)| node)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&NodeRef, bool)> {
        self.0.iter().map(|(node, passes_failure)| (node, *passes_failure))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first failure to be passed on, among those known so far.
    pub(crate) fn failure(&self) -> Option<&Error> {
        self.0.iter().filter(|(_, passes)| *passes).find_map(|(node, _)| node.failure())
    }

    /// Waits for all of them, and hands the first failure that is passed on to the user.
    pub(crate) fn result(&self) -> Result<()> {
        check_wait(self.starting_at(0))?;
        self.starting_at(0).for_each(|node| node.wait());
        self.0.iter().filter(|(_, passes)| *passes).try_for_each(|(node, _)| node.result())
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
        self.0.shrink_to(16);
    }
}

/// A command's private state. Retirement empties it, and keeps its vectors for the next command.
#[derive(Default)]
pub(crate) struct Job {
    pub(crate) work: Work,
    /// The lane to run on, if the command has a device.
    pub(crate) lane: usize,
    pub(crate) membership: Option<Membership>,
    pub(crate) uses: Vec<Use>,
    pub(crate) edges: Edges,
    /// How many edges are known to meet the condition that is being waited for.
    pub(super) satisfied: usize,
    pub(crate) claim: Option<Claim>,
    /// Set if it is a host task, or has had to follow one.
    pub(super) load: Option<Load>,
    /// Set on a host task that an allocation has given up waiting for.
    pub(super) has_stalled: bool,
    /// Set once `locations` is.
    pub(crate) is_bound: bool,
    /// Whether its driver takes it to use every allocation. It is set at dispatch.
    pub(crate) is_blanket: bool,
    /// When it was handed over, if the driver is timing it.
    pub(crate) timed_from: Option<Time>,
    /// Where the work finds each operand, once bound.
    pub(crate) locations: Vec<Location>,
    /// The blocks behind `locations`. A block cannot be released while it is here.
    pub(crate) blocks: Vec<Arc<Block>>,
    /// Why the command itself failed.
    pub(crate) failure: Option<Error>,
    /// Set if it will not run. It still retires only after its predecessors.
    pub(super) skipped: bool,
}

impl Job {
    /// Each array of which it uses a mirror.
    pub(crate) fn mirrored(&self) -> SmallVec<[Arc<Storage>; 4]> {
        let mirrored = self.uses.iter().filter(|used| used.mirrored);
        let mut arrays: SmallVec<[_; 4]> = mirrored.map(|used| used.storage.clone()).collect();
        arrays.sort_unstable_by_key(|array| array.id);
        arrays.dedup_by_key(|array| array.id);
        arrays
    }

    pub(crate) fn is_task(&self) -> bool {
        matches!(self.work, Work::Task(_))
    }

    /// Whether a finished command has left the copies that it was bound to without their data. A
    /// transfer that only inherits a user's failure has moved what there was to move.
    pub(super) fn left_unwritten(&self, node: &Node) -> bool {
        let is_bad_source = |(before, is_source): (&NodeRef, bool)| {
            is_source && before.identity.is_transfer() && before.failure().is_some()
        };
        self.skipped
            || node.identity.is_transfer()
                && (self.failure.is_some() || self.edges.iter().any(is_bad_source))
    }

    /// Notes when the command ran.
    pub(crate) fn ran(&self, node: &Node, span: Range<Time>) {
        if trace::is_on() {
            trace::command(node, &span, self.uses.iter().map(|used| used.range.len()).sum());
        }
        if !matches!(self.work, Work::Join(..)) {
            node.span.get_or_init(|| span);
        }
    }

    /// Tells auditors what a bound command is about to touch.
    pub(crate) fn announce(&self, node: &Node, ticket: Option<Ticket>) {
        let by = node.device.as_deref().zip(ticket);
        if let (true, [used], Some((&to, from))) =
            (node.identity.is_transfer(), &self.uses[..], self.locations.split_last())
        {
            from.iter().for_each(|&at| used.storage.announce(&used.range, at, Effect::Read, by));
            return used.storage.announce(&used.range, to, Effect::Refresh, by);
        }
        for (used, &at) in self.uses.iter().zip(&self.locations) {
            let effect = match used.access {
                Access::Read => Effect::Read,
                Access::Update => Effect::Update,
                Access::Store | Access::Overwrite => Effect::Overwrite,
            };
            used.storage.announce(&used.range, at, effect, by);
        }
    }

    /// Fails a command that has not reached its driver.
    pub(crate) fn abandon(&mut self, cause: Error) {
        self.failure = Some(cause);
        self.skipped = true;
        self.satisfied = 0;
    }
}
