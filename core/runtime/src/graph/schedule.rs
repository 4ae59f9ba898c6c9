//! Moves commands through their phases.
//!
//! An unfinished command is always in exactly one place: a worklist, the watchers of one
//! predecessor, a lane or its backlog, or a background task. Whoever takes it from there moves it
//! as far as it can go. So nothing is counted, nothing recurses, and no thread is hopped to when
//! a command is ready at once.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::{Job, Node, NodeRef, Phase};
use crate::workers::Workers;
use crate::{cpu, exit, memory};

/// Commands that may be able to move on.
#[derive(Default)]
pub(crate) struct Worklist(SmallVec<[NodeRef; 4]>);

impl Worklist {
    pub(crate) fn extend(&mut self, nodes: impl IntoIterator<Item = NodeRef>) {
        self.0.extend(nodes);
    }

    /// Moves on every command here, and every one that this frees. The caller holds no lock.
    pub(crate) fn run(mut self) {
        while !self.0.is_empty() {
            for node in std::mem::take(&mut self.0) {
                self.advance(&node, &mut node.job.lock());
            }
        }
    }

    /// Moves one command on, until it is parked, running or retired.
    pub(crate) fn advance(&mut self, node: &NodeRef, job: &mut Job) {
        if node.phase() == Phase::Held {
            if !awaits(node, job, |_, phase| phase > Phase::Held) {
                return;
            }
            job.satisfied = 0;
            job.membership.iter().for_each(|membership| membership.start());
            node.enter(Phase::Free, self);
        }
        while !job.skipped {
            // A driver orders its own commands. Everything else has to be over first.
            let is_with_driver = |before: &Node, phase| {
                phase == Phase::Dispatched && node.device.as_ref().is_some_and(|d| before.is_on(d))
            };
            if !awaits(node, job, is_with_driver) {
                return;
            }
            if let Some(cause) = job.edges.failure() {
                job.abandon(cause.clone());
            } else if node.phase() == Phase::Free {
                // Binding may add transfers to wait for, so it is followed by another round.
                if !memory::bind(node, job, self) {
                    return;
                }
                node.enter(Phase::Bound, self);
            } else if let Some(device) = &node.device {
                match device.dispatch(node, job, self) {
                    Ok(()) => return,
                    Err(cause) => job.abandon(cause),
                }
            } else {
                return run_on_host(node.clone());
            }
        }
        if awaits(node, job, |_, _| false) {
            self.retire(node, job);
        }
    }

    /// Ends a command that is finished, as all its predecessors are.
    pub(crate) fn retire(&mut self, node: &NodeRef, job: &mut Job) {
        // An inherited cause comes first: the command's own may only follow from bad input.
        let own = job.failure.take();
        let failure = job.edges.failure().cloned().or(own);
        failure.iter().for_each(|cause| cause.note_failed_command());
        node.settle(failure.map_or(Ok(()), Err));

        // Memory goes first, so that whoever sees the command retired sees its blocks released.
        job.blocks.clear();
        for used in job.uses.drain(..) {
            used.storage.retire(node, &used.range);
        }
        job.work = Default::default();
        job.edges.clear();
        job.locations.clear();
        (job.satisfied, job.skipped) = (0, false);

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
    static WORKERS: LazyLock<Workers> =
        LazyLock::new(|| Workers::new("usm-host-work", cpu::cores()));
    WORKERS.run(move || {
        let (mut woken, mut job) = (Worklist::default(), node.job.lock());
        job.failure = exit::guarded(|| job.perform_on_host()).err();
        woken.retire(&node, &mut job);
        drop(job);
        woken.run();
    });
}
