//! A queue: the commands that one `wait` covers, and their back-pressure.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use slotmap::{DefaultKey, DenseSlotMap};
use smallvec::SmallVec;

use crate::graph::{Node, NodeRef};
use crate::sync::{Condvar, Mutex};
use crate::{Device, Error, Result};

/// Submission waits once this many commands are unfinished that need nothing more from the user.
const BACKLOG: usize = 1000;

/// How many distinct unreported causes `wait` keeps. Further ones stay on their events and arrays.
const MAX_FAILURES: usize = 1024;

/// How a queue behaves.
#[derive(Clone, Copy, Debug)]
pub struct QueueOptions {
    /// Whether copies from and to ordinary slices go through pinned chunks.
    pub staging: bool,
}

/// A source of commands for one device.
pub struct Queue {
    pub(crate) device: Arc<Device>,
    pub(crate) options: QueueOptions,
    /// Unique in the process, and never zero.
    pub(crate) id: u64,
    /// The lane that runs this queue's kernels.
    pub(crate) lane: usize,
    /// Unfinished commands that no gate holds.
    running: AtomicUsize,
    state: Mutex<State>,
    drained: Condvar,
}

#[derive(Default)]
struct State {
    submitted: u64,
    /// Each with its place in the order of submission.
    unfinished: DenseSlotMap<DefaultKey, (u64, NodeRef)>,
    failures: Vec<(u64, Error)>,
    /// Retired nodes, oldest first, kept so that a steady stream of commands allocates nothing.
    spare: std::collections::VecDeque<NodeRef>,
    throttled: usize,
}

/// A command's entry in its queue.
pub(crate) struct Membership {
    queue: Arc<Queue>,
    key: DefaultKey,
}

impl Queue {
    /// A queue on a device that is not lost.
    pub fn new(device: &Arc<Device>, options: QueueOptions) -> Result<Arc<Self>> {
        static IDS: AtomicU64 = AtomicU64::new(1);
        device.check()?;
        Ok(Arc::new(Self {
            device: device.clone(),
            options,
            id: IDS.fetch_add(1, Relaxed),
            lane: device.next_compute_lane(),
            running: AtomicUsize::new(0),
            state: Mutex::default(),
            drained: Condvar::default(),
        }))
    }

    /// Waits for every earlier command, and returns the first cause that no call has returned yet.
    pub fn wait(&self) -> Result<()> {
        let mut earlier: SmallVec<[_; 8]> =
            self.state.lock().unfinished.values().cloned().collect();
        // Newest first, so that one wait in the driver covers most of them.
        earlier.sort_unstable_by_key(|(place, _)| std::cmp::Reverse(*place));
        earlier.iter().for_each(|(_, node)| node.wait());

        let failures = &mut self.state.lock().failures;
        failures.sort_by_key(|(place, _)| *place);
        let first = failures.iter().find(|(_, cause)| cause.report()).cloned();
        failures.retain(|(_, cause)| !cause.is_reported());
        first.map_or(Ok(()), |(_, cause)| Err(cause))
    }

    /// Enters a new command, after waiting if the submitter is far ahead of the device.
    pub(crate) fn admit(self: &Arc<Self>, device: Option<&Arc<Device>>) -> (NodeRef, Membership) {
        let mut state = self.state.lock();
        if self.running.load(Relaxed) >= BACKLOG {
            state.throttled += 1;
            state = self.drained.wait_while(state, |_| self.running.load(Relaxed) > BACKLOG / 2);
            state.throttled -= 1;
        }
        let node = Node::renew(state.spare.pop_front(), device, self.id);
        state.submitted += 1;
        let place = state.submitted;
        let key = state.unfinished.insert((place, node.clone()));
        (node, Membership { queue: self.clone(), key })
    }
}

impl Membership {
    /// Notes that no gate holds the command any more.
    pub(crate) fn start(&self) {
        self.queue.running.fetch_add(1, Relaxed);
    }

    /// Takes a started command out of its queue. `publish` marks it retired under the same lock,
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
        publish();
        if queue.running.fetch_sub(1, Relaxed) <= BACKLOG / 2 + 1 && state.throttled > 0 {
            queue.drained.notify_all();
        }
    }
}

impl State {
    fn remember(&mut self, place: u64, cause: &Error) {
        self.failures.retain(|(_, known)| !known.is_reported());
        if self.failures.len() < MAX_FAILURES && !self.failures.iter().any(|(_, e)| e.is(cause)) {
            self.failures.push((place, cause.clone()));
        }
    }
}
