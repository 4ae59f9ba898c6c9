//! Moves commands through their phases.
//!
//! An unfinished command is always in exactly one place: a worklist, the watchers of one
//! predecessor, a lane or its backlog, or a background task. Whoever takes it from there moves it
//! as far as it can go. So nothing is counted, nothing recurses, and no thread is hopped to when
//! a command is ready at once.

use std::task::Waker;

use smallvec::SmallVec;

use super::{Job, Node, NodeRef, Phase, tasks};
use crate::command::Work;
use crate::queue::Membership;
use crate::sync::global;
use crate::workers::Workers;
use crate::{exit, memory, system, trace};

/// Commands that may be able to move on.
#[derive(Default)]
pub(crate) struct Worklist {
    nodes: SmallVec<[NodeRef; 4]>,
    /// The futures whose commands have retired.
    pub(super) wakers: Vec<Waker>,
}

impl Worklist {
    pub(crate) fn extend(&mut self, nodes: impl IntoIterator<Item = NodeRef>) {
        self.nodes.extend(nodes);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.wakers.is_empty()
    }

    /// Moves on every command here, and every one that this frees. The caller holds no lock.
    pub(crate) fn run(mut self) {
        while !self.nodes.is_empty() {
            for node in std::mem::take(&mut self.nodes) {
                self.advance(&node, &mut node.job.lock());
            }
        }
        // An executor may go on with the future at once, and block.
        global!(WORKERS: Workers = Workers::growing("usm-wake", system::cores()));
        for waker in self.wakers {
            WORKERS.run(|| drop(tasks::catching(|| waker.wake())));
        }
    }

    /// Moves one command on, until it is parked, running or retired.
    pub(crate) fn advance(&mut self, node: &NodeRef, job: &mut Job) {
        if node.phase() == Phase::Held {
            if !awaits(node, job, |_, phase| phase > Phase::Held) {
                return;
            }
            job.satisfied = 0;
            if job.is_task()
                || job.edges.starting_at(0).any(|before| before.phase() == Phase::Tasked)
            {
                job.load = job.membership.as_ref().map(Membership::follow_task);
                node.enter(Phase::Tasked, self);
            }
        }
        if node.phase() < Phase::Free && !job.is_task() {
            if node.phase() == Phase::Tasked && !awaits(node, job, |_, phase| phase > Phase::Tasked)
            {
                return;
            }
            job.satisfied = 0;
            job.membership.iter_mut().for_each(|membership| membership.start());
            node.enter(Phase::Free, self);
        }
        while !job.skipped {
            // A driver orders its own commands. Everything else has to be over first, and so has
            // one that it refused: a kernel must not follow pointers that never arrived.
            // A command that is watched must not even start on what a failed one left behind.
            let is_watched = job.work.is_watched();
            let is_with_driver = |before: &Node, phase| {
                phase == Phase::Dispatched
                    && !is_watched
                    && node.device.as_ref().is_some_and(|d| before.is_accepted_by(d))
            };
            if !awaits(node, job, is_with_driver) {
                return;
            }
            if let Some(cause) = job.edges.failure() {
                job.abandon(cause.clone());
            } else if !job.is_bound {
                // Binding may add transfers to wait for, so it is followed by another round.
                if !memory::bind(node, job, self) {
                    return;
                }
            } else if let Some(device) = &node.device {
                match device.dispatch(node, job, self) {
                    Ok(()) => return,
                    Err(cause) => job.abandon(cause),
                }
            } else if job.is_task() {
                return tasks::start(node.clone());
            } else {
                return run_on_host(node.clone());
            }
        }
        if awaits(node, job, |_, _| false) {
            if job.is_task() { tasks::start(node.clone()) } else { self.retire(node, job) }
        }
    }

    /// Ends a command that is finished, as all its predecessors are.
    pub(crate) fn retire(&mut self, node: &NodeRef, job: &mut Job) {
        let unwritten = job.left_unwritten(node);
        // An inherited cause comes first: the command's own may only follow from bad input.
        let own = job.failure.take();
        let failure = job.edges.failure().cloned().or(own);
        failure.iter().for_each(|cause| cause.note_failed_command());
        if let Work::Join(_, parts) = &job.work {
            let spans = parts.iter().filter_map(|part| part.span.get()).cloned();
            if let Some(whole) = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) {
                node.span.get_or_init(|| whole);
            }
        }
        node.settle(failure.map_or(Ok(()), Err));

        // Memory goes first, so that whoever sees the command retired sees its blocks released.
        job.blocks.clear();
        for used in job.uses.drain(..) {
            used.storage.retire(node, &used, unwritten);
        }
        (job.work, job.claim, job.load, job.has_stalled) = Default::default();
        job.edges.clear();
        job.locations.clear();
        (job.satisfied, job.skipped, job.is_bound, job.timed_from) = (0, false, false, None);

        match job.membership.take() {
            Some(entry) => entry.finish(node.failure(), || node.enter(Phase::Retired, self)),
            None => node.enter(Phase::Retired, self),
        }
    }
}

/// Whether every predecessor is retired or `enough`. If not, the command is parked on one.
fn awaits(node: &NodeRef, job: &mut Job, enough: impl Fn(&Node, Phase) -> bool) -> bool {
    for before in job.edges.starting_at(job.satisfied) {
        loop {
            let phase = before.phase();
            if phase == Phase::Retired || enough(before, phase) {
                break;
            }
            if before.park(node, phase) {
                return false;
            }
        }
        job.satisfied += 1;
    }
    true
}

fn run_on_host(node: NodeRef) {
    global!(WORKERS: Workers = Workers::new("usm-host-work", system::cores()));
    WORKERS.run(move || {
        let (mut woken, mut job) = (Worklist::default(), node.job.lock());
        job.announce(&node, None);
        let began = trace::now();
        job.failure = exit::guarded(|| job.perform_on_host()).err();
        job.ran(&node, began..trace::now());
        woken.retire(&node, &mut job);
        drop(job);
        woken.run();
    });
}
