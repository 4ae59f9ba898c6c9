//! Does for each command what the graph says is next, and retires it.

use super::arrays::{bind, reserve_mirrors};
use super::dispatch::dispatch;
use super::submission::Submission;
use super::{Job, NodeRef, Work, Worklist, tasks};
use crate::graph::{Next, Phase};
use crate::support::sync::{MutexGuard, global};
use crate::support::{Workers, catching, clock, exiting, system};

/// Takes a command that has just been entered in the graph as far as it can go on this thread.
pub(crate) fn start(node: &NodeRef, mut job: MutexGuard<'_, Job>) {
    let mut woken = Worklist::default();
    woken.advance(node, &mut job);
    job.reservation = reserve_mirrors(node, &job);
    drop(job);
    woken.run();
}

impl Worklist {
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
            WORKERS.run(|| drop(catching(|| waker.wake())));
        }
    }

    /// Moves one command on, until it is parked, running or retired.
    pub(crate) fn advance(&mut self, node: &NodeRef, job: &mut Job) {
        // A driver orders its own commands. Everything else has to be over first, and so has one
        // that it refused: a kernel must not follow pointers that never arrived. A command that is
        // watched must not even start on what a failed one left behind.
        let device = node.device.as_ref();
        let follower = device.filter(|_| !job.work.is_watched());
        let can_follow =
            |before: &Submission| follower.is_some_and(|own| before.is_accepted_by(own));
        let is_task = job.is_task();
        loop {
            match (job.progress.next(node, is_task, can_follow), device) {
                (Next::Wait, _) => return,
                (Next::Enter(phase), _) => job.enter(node, phase, self),
                (Next::Bind, _) => {
                    if !bind(node, job, self) {
                        return;
                    }
                }
                (Next::Run | Next::Skip, _) if is_task => return tasks::start(node.clone()),
                (Next::Run, None) => return run_on_host(node.clone()),
                (Next::Run, Some(device)) => match dispatch(device, node, job, self) {
                    Ok(()) => return,
                    Err(cause) => job.progress.abandon(cause),
                },
                (Next::Skip, _) => return self.retire(node, job),
            }
        }
    }

    /// Ends a command that is finished, as all its predecessors are.
    pub(crate) fn retire(&mut self, node: &NodeRef, job: &mut Job) {
        let unwritten = job.left_unwritten(node);
        if let Work::Join(_, parts) = &job.work {
            let spans = parts.iter().filter_map(|part| part.span.get()).cloned();
            if let Some(whole) = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) {
                node.span.get_or_init(|| whole);
            }
        }
        if node.identity.is_transfer() {
            let mut sources = job.progress.edges.iter().filter(|(_, is_source)| *is_source);
            let inherits = sources.any(|(before, _)| before.has_users_failure());
            node.passes_users_failure.get_or_init(|| inherits);
        } else if !job.parts.is_empty() {
            job.progress.failure = job.failed_transfer().cloned().or(job.progress.failure.take());
            job.producers.clear();
        }
        job.progress.settle(node);

        // Memory goes first, so that whoever sees the command retired sees its blocks released.
        job.blocks.clear();
        for used in job.uses.drain(..) {
            used.storage.retire(node, &used, unwritten);
        }
        (job.work, job.reservation, job.load, job.has_stalled, job.timed_from) = Default::default();
        job.locations.clear();

        for part in job.parts.drain(..) {
            let mut own = part.job.lock();
            own.progress.failure = own.progress.failure.take().or(node.failure().cloned());
            self.retire(&part, &mut own);
        }
        match job.membership.take() {
            Some(entry) => entry.finish(node.failure(), || node.enter(Phase::Retired, self)),
            None => node.enter(Phase::Retired, self),
        }
    }
}

fn run_on_host(node: NodeRef) {
    global!(WORKERS: Workers = Workers::new("usm-host-work", system::cores()));
    WORKERS.run(move || {
        let (mut woken, mut job) = (Worklist::default(), node.job.lock());
        job.announce(&node, None);
        let began = clock::now();
        job.progress.failure = exiting::guarded(|| job.perform_on_host()).err();
        job.ran(&node, began..clock::now());
        woken.retire(&node, &mut job);
        drop(job);
        woken.run();
    });
}
