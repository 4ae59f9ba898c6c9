//! A queue: the commands that one `wait` covers, and their back-pressure.

use std::sync::Arc;

use slotmap::{DefaultKey, DenseSlotMap};
use smallvec::SmallVec;

use super::observer::observer;
use super::submission::new_node;
use super::tasks::check_wait;
use super::{Device, Edges, Identity, Job, Locked, NodeRef, Observer, Use};
use crate::graph::Phase;
use crate::support::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use crate::support::sync::{Condvar, Mutex, global};
use crate::support::{Error, Load, Result};

/// Submission waits once this many commands are unfinished that need nothing more from the user.
const BACKLOG: usize = 1000;

/// How many distinct unreported causes `wait` keeps. Further ones stay on their events and arrays.
const MAX_FAILURES: usize = 1024;

/// How a queue behaves.
#[derive(Clone, Copy, Debug)]
pub struct QueueOptions {
    /// Whether copies from and to ordinary slices go through pinned chunks.
    pub staging: bool,
    /// Whether each command follows the one before it.
    pub in_order: bool,
    /// Whether commands are timed.
    pub profiling: bool,
    /// Whether consecutive launches may run as one.
    pub fusion: Fusion,
    /// Whether matrix products go to the driver's library.
    pub libraries: bool,
}

/// When a queue fuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// Never.
    Off,
    /// Where it has learnt that this pays, and once the kernel is ready.
    On,
    /// Wherever it can, and it waits for the kernel. This is for tests.
    Eager,
}

/// The commands of one queue that are in the graph.
pub struct CommandQueue {
    pub(crate) device: Arc<Device>,
    pub(crate) options: QueueOptions,
    /// Unique in the process, and never zero.
    pub(crate) id: u64,
    /// The stream that runs this queue's kernels.
    pub(crate) stream: usize,
    /// Unfinished commands that need no gate and no host task.
    running: AtomicUsize,
    /// Whether any command is unfinished. It is written under the lock of `state`.
    is_busy: AtomicBool,
    state: Mutex<State>,
    drained: Condvar,
}

#[derive(Default)]
struct State {
    submitted: u64,
    /// Each with its place in the order of submission.
    unfinished: DenseSlotMap<DefaultKey, (u64, NodeRef)>,
    /// The entry of the last command that an in-order queue has ordered.
    last: DefaultKey,
    /// The entry of the last command that prints.
    last_to_print: DefaultKey,
    failures: Vec<(u64, Error)>,
    /// Retired nodes, oldest first, kept so that a steady stream of commands allocates nothing.
    spare: std::collections::VecDeque<NodeRef>,
    throttled: usize,
}

/// A command's entry in its queue.
pub(crate) struct Membership {
    queue: Arc<CommandQueue>,
    key: DefaultKey,
    started: bool,
}

impl CommandQueue {
    /// A queue on a device that is not lost.
    pub(crate) fn new(device: &Arc<Device>, options: QueueOptions) -> Result<Arc<Self>> {
        global!(IDS: AtomicU64 = AtomicU64::new(1));
        device.check().and_then(|()| observer().map_or(Ok(()), Observer::check))?;
        Ok(device.add_queue(|stream| Self {
            device: device.clone(),
            options,
            id: IDS.fetch_add(1, Relaxed),
            stream,
            running: AtomicUsize::new(0),
            is_busy: AtomicBool::new(false),
            state: Mutex::default(),
            drained: Condvar::default(),
        }))
    }

    /// Waits for every earlier command, and returns the first cause that no call has returned yet.
    pub(crate) fn wait(&self) -> Result<()> {
        let earlier = self.unfinished();
        check_wait(earlier.iter().map(|(_, node)| node))?;
        // Newest first, so that one wait in the driver covers most of them.
        earlier.iter().rev().for_each(|(_, node)| node.wait());

        let failures = &mut self.state.lock().failures;
        failures.sort_by_key(|(place, _)| *place);
        let first = failures.iter().find(|(_, cause)| cause.report()).cloned();
        failures.retain(|(_, cause)| !cause.is_reported());
        first.map_or(Ok(()), |(_, cause)| Err(cause))
    }

    pub(crate) fn unfinished(&self) -> SmallVec<[(u64, NodeRef); 8]> {
        let mut commands: SmallVec<[_; 8]> =
            self.state.lock().unfinished.values().cloned().collect();
        commands.sort_unstable_by_key(|(place, _)| *place);
        commands
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.is_busy.load(Relaxed)
    }

    /// The command that the next one has to follow, if the queue is in order and that is unfinished.
    pub(crate) fn last(&self) -> Option<NodeRef> {
        let state = self.options.in_order.then(|| self.state.lock())?;
        state.unfinished.get(state.last).map(|(_, node)| node.clone())
    }

    /// A node for a new command, after waiting if it `may_wait` and is far ahead of the device.
    pub(crate) fn new_node(
        &self,
        may_wait: bool,
        device: Option<&Arc<Device>>,
        identity: Identity,
    ) -> NodeRef {
        if may_wait {
            self.device.commands_behind_tasks.wait();
        }
        let mut state = self.state.lock();
        // Newcomers wait too, or they could keep the count from ever falling.
        if may_wait && (state.throttled > 0 || self.running.load(Relaxed) >= BACKLOG) {
            state.throttled += 1;
            state = self.drained.wait_while(state, |_| self.running.load(Relaxed) > BACKLOG / 2);
            state.throttled -= 1;
        }
        // While the oldest is still referred to, the stock grows.
        let is_stocked = state.spare.len() >= BACKLOG;
        let spare = state.spare.pop_front_if(|node| is_stocked || node.is_unique());
        drop(state);
        new_node(spare, device, identity)
    }

    /// Enters a new command in the graph, with these uses of arrays that are locked.
    pub(crate) fn record(
        self: &Arc<Self>,
        node: &NodeRef,
        job: &mut Job,
        is_ordered: bool,
        arrays: &mut Locked<'_>,
        uses: impl Iterator<Item = Use>,
    ) {
        let (edges, prints) = (&mut job.progress.edges, job.work.prints());
        job.membership = Some(self.enter(node, is_ordered && self.options.in_order, prints, edges));
        for used in uses {
            debug_assert!(!used.range.is_empty(), "the history cannot record an empty use");
            arrays.record(node, &used, edges);
            job.uses.push(used);
        }
    }

    /// Makes a new command a member of the queue.
    ///
    /// If it `is_ordered`, it gains an edge from the last command that was. If it `prints`, it
    /// gains one from the last command that prints, unless that is waiting for a gate or a host
    /// task.
    pub(crate) fn enter(
        self: &Arc<Self>,
        node: &NodeRef,
        is_ordered: bool,
        prints: bool,
        edges: &mut Edges,
    ) -> Membership {
        let mut state = self.state.lock();
        state.submitted += 1;
        let place = state.submitted;
        let key = state.unfinished.insert((place, node.clone()));
        self.is_busy.store(true, Relaxed);
        if is_ordered {
            let last = std::mem::replace(&mut state.last, key);
            state.unfinished.get(last).iter().for_each(|(_, before)| edges.add(before, false));
        }
        if prints {
            let last = std::mem::replace(&mut state.last_to_print, key);
            let last = state.unfinished.get(last).filter(|(_, node)| node.phase() >= Phase::Free);
            last.iter().for_each(|(_, before)| edges.add(before, false));
        }
        Membership { queue: self.clone(), key, started: false }
    }
}

impl Membership {
    /// Notes that the command is a host task, or follows one.
    pub(crate) fn follow_task(&self) -> Load {
        self.queue.device.commands_behind_tasks.add(1)
    }

    /// Notes that the command will finish unaided.
    pub(crate) fn start(&mut self) {
        self.started = true;
        self.queue.running.fetch_add(1, Relaxed);
    }

    /// Takes a command out of its queue. `publish` marks it retired under the same lock,
    /// so whoever no longer finds it in the queue finds it retired, and the other way round.
    pub(crate) fn finish(self, failure: Option<&Error>, publish: impl FnOnce()) {
        let queue = &self.queue;
        let mut state = queue.state.lock();
        if let Some((place, node)) = state.unfinished.remove(self.key) {
            match failure {
                Some(cause) => state.remember(place, cause),
                None if state.spare.len() < 2 * BACKLOG => state.spare.push_back(node),
                None => {}
            }
        }
        queue.is_busy.store(!state.unfinished.is_empty(), Relaxed);
        publish();
        if self.started
            && queue.running.fetch_sub(1, Relaxed) <= BACKLOG / 2 + 1
            && state.throttled > 0
        {
            queue.drained.notify_all();
        }
    }
}

impl State {
    fn remember(&mut self, place: u64, cause: &Error) {
        self.failures.retain(|(_, known)| !known.is_reported());
        if let Some((first, _)) = self.failures.iter_mut().find(|(_, known)| known.is(cause)) {
            *first = place.min(*first);
        } else if self.failures.len() < MAX_FAILURES {
            self.failures.push((place, cause.clone()));
        }
    }
}
