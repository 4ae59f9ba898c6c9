//! What a command does, uses and waits for.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::chain::MOST_LINKS;

use super::observer::observer;
use super::queue::Membership;
use super::{Block, Edges, Node, NodeRef, Progress, Reservation, Storage, Work, Worklist};
use crate::driver::audit::Effect;
use crate::driver::{Location, Ticket};
use crate::graph::{Access, Phase};
use crate::support::clock::Time;
use crate::support::{Error, Load};

/// One range of bytes that a command uses.
#[derive(Clone)]
pub(crate) struct Use {
    pub(crate) storage: Arc<Storage>,
    pub(crate) range: Range<usize>,
    pub(crate) access: Access,
    /// Whether the command works on its device's mirror, and not on the array's home.
    pub(crate) mirrored: bool,
    /// Whether fusion has done away with the bytes, so that only order and failure are left.
    pub(crate) is_elided: bool,
}

/// A command's private state. Retirement empties it, and keeps its vectors for the next command.
#[derive(Default)]
pub(crate) struct Job {
    pub(crate) work: Work,
    /// The stream to run on, if the command has a device.
    pub(crate) stream: usize,
    pub(crate) membership: Option<Membership>,
    pub(crate) uses: SmallVec<[Use; 4]>,
    pub(crate) progress: Progress,
    /// The room for its mirrors, until it is bound.
    pub(crate) reservation: Option<Reservation>,
    /// Set if it is a host task, or has had to follow one.
    pub(super) load: Option<Load>,
    /// Set on a host task that an allocation has given up waiting for.
    pub(super) has_stalled: bool,
    /// Whether its driver takes it to use every allocation. It is set at dispatch.
    pub(crate) uses_all_memory: bool,
    /// When it was handed over, if the driver is timing it.
    pub(crate) timed_from: Option<Time>,
    /// Where the work finds each operand, once bound.
    pub(crate) locations: SmallVec<[Location; 6]>,
    /// The blocks behind `locations`. A block cannot be released while it is here.
    pub(crate) blocks: SmallVec<[Arc<Block>; 6]>,
    /// The launches that it is the fusion of. Each has its own edges, uses and outcome, but no work:
    /// it is never moved on by itself, and only shares this command's phases.
    pub(crate) parts: SmallVec<[NodeRef; MOST_LINKS]>,
    /// If it has parts: what writes the copies that it is bound to. It only follows those, since the
    /// failure of a user's command among them is for some parts to inherit, and not for all.
    pub(super) producers: Edges,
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

    /// Moves the command on to a phase before its retirement.
    pub(super) fn enter(&mut self, node: &NodeRef, phase: Phase, woken: &mut Worklist) {
        // Its parts count towards the queue's bounds, as they would have alone.
        match (phase, self.membership.as_mut().filter(|_| self.parts.is_empty())) {
            (Phase::BehindHostTask, Some(membership)) => self.load = Some(membership.follow_task()),
            (Phase::Free, Some(membership)) => membership.start(),
            _ => {}
        }
        for part in &self.parts {
            node.ticket()
                .inspect(|&ticket| part.set_ticket(ticket, self.progress.failure.is_none()));
            part.job.lock().enter(part, phase, woken);
        }
        node.enter(phase, woken);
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
        self.progress.is_skipped
            || node.identity.is_transfer()
                && (self.progress.failure.is_some()
                    || self.progress.edges.iter().any(is_bad_source))
    }

    /// For a fused command: the error of a transfer that failed to bring it an array. A transfer
    /// that only passes on the failure of a user's command does not count.
    pub(super) fn failed_transfer(&self) -> Option<&Error> {
        let sources =
            self.producers.iter().filter(|(_, is_source)| *is_source).map(|(node, _)| node);
        sources.filter(|node| !node.has_users_failure()).find_map(|node| node.failure())
    }

    /// For each fused kernel in it, the names of the operations that it stands for.
    pub(crate) fn fused(&self) -> Vec<Vec<String>> {
        match &self.parts[..] {
            [] => self.work.fused(),
            parts => vec![parts.iter().map(|part| part.identity.name().into()).collect()],
        }
    }

    /// Notes when the command ran.
    pub(crate) fn ran(&self, node: &Node, span: Range<Time>) {
        if let Some(observer) = observer() {
            let stored = self.uses.iter().filter(|used| !used.is_elided);
            let bytes = stored.map(|used| used.range.len()).sum();
            observer.command(node, &span, bytes, &self.fused(), &self.work.library_calls());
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
        for (used, &at) in self.uses.iter().filter(|used| !used.is_elided).zip(&self.locations) {
            let effect = match used.access {
                Access::Read => Effect::Read,
                Access::Update => Effect::Update,
                Access::Store | Access::Overwrite => Effect::Overwrite,
            };
            used.storage.announce(&used.range, at, effect, by);
        }
    }
}
