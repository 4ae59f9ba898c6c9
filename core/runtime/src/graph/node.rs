//! A command, as other commands and waiting threads see it.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::time::Duration;

use smallvec::SmallVec;

use super::Worklist;
use crate::support::sync::atomic::{AtomicU8, Ordering};
use crate::support::sync::{Condvar, Mutex};
use crate::support::{Error, Result};

/// How far a command has got. It only moves forward, and may skip phases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// It needs a closed gate, directly or through its predecessors. Only the user may wait for it.
    Held,
    /// It needs no gate, but it is a host task or follows one, and that may block.
    BehindHostTask,
    /// It will finish unaided, but may still need memory for a mirror.
    Free,
    /// It has its memory, and waits only for work that has too.
    Bound,
    /// It is with a driver.
    Dispatched,
    /// It and all its predecessors are finished, and it holds nothing.
    Retired,
}

pub(crate) struct Node<C> {
    command: C,
    /// Written under the lock of `watchers`.
    phase: AtomicU8,
    /// Set as retirement begins.
    outcome: OnceLock<Result<()>>,
    watchers: Mutex<Watchers<C>>,
    changed: Condvar,
}

/// Who is told of the next change of phase.
struct Watchers<C> {
    /// The parked commands. Each is in one such list, and holds no stream.
    nodes: SmallVec<[NodeRef<C>; 2]>,
    threads: usize,
    /// These are told only of retirement.
    wakers: Vec<Waker>,
}

/// A shared node, compared by identity.
pub(crate) struct NodeRef<C>(Arc<Node<C>>);

impl<C> Clone for NodeRef<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C> Deref for Node<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.command
    }
}

impl<C> Deref for NodeRef<C> {
    type Target = Node<C>;

    fn deref(&self) -> &Node<C> {
        &self.0
    }
}

impl<C> NodeRef<C> {
    /// A held command.
    pub(crate) fn new(command: C) -> Self {
        let watchers = Watchers { nodes: SmallVec::new(), threads: 0, wakers: Vec::new() };
        Self(Arc::new(Node {
            command,
            phase: AtomicU8::new(Phase::Held as u8),
            outcome: OnceLock::new(),
            watchers: Mutex::new(watchers),
            changed: Condvar::default(),
        }))
    }

    /// Makes a retired node held again, for another command, if nothing else refers to it.
    pub(crate) fn renew(&mut self) -> Option<&mut C> {
        let node = Arc::get_mut(&mut self.0)?;
        *node.phase.get_mut() = Phase::Held as u8;
        node.outcome.take();
        Some(&mut node.command)
    }

    /// Tells the node from all others, while this refers to it.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn is_unique(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

impl<C> PartialEq for NodeRef<C> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<C> Node<C> {
    pub(crate) fn phase(&self) -> Phase {
        use Phase::{BehindHostTask, Bound, Dispatched, Free, Held, Retired};
        [Held, BehindHostTask, Free, Bound, Dispatched, Retired]
            [usize::from(self.phase.load(Ordering::Acquire))]
    }

    /// Moves on, and wakes whoever watches.
    pub(crate) fn enter(&self, phase: Phase, woken: &mut Worklist<C>) {
        let mut watchers = self.watchers.lock();
        self.phase.store(phase as u8, Ordering::Release);
        if !watchers.nodes.is_empty() {
            woken.extend(std::mem::take(&mut watchers.nodes));
        }
        if phase == Phase::Retired {
            woken.wakers.append(&mut watchers.wakers);
        }
        if watchers.threads > 0 {
            self.changed.notify_all();
        }
    }

    /// Parks `watcher` until this command leaves `phase`. Returns false if it already has.
    pub(crate) fn park(&self, watcher: &NodeRef<C>, phase: Phase) -> bool {
        let mut watchers = self.watchers.lock();
        let unchanged = self.phase() == phase;
        if unchanged {
            watchers.nodes.push(watcher.clone());
        }
        unchanged
    }

    /// Has `waker` woken at retirement. Returns false if that is past.
    pub(crate) fn wake_at_retirement(&self, waker: &Waker) -> bool {
        // Cloning and dropping a waker are the user's code, so both happen outside the lock.
        let waker = waker.clone();
        let mut watchers = self.watchers.lock();
        let is_ahead = self.phase() < Phase::Retired;
        if is_ahead && !watchers.wakers.iter().any(|known| known.will_wake(&waker)) {
            watchers.wakers.push(waker);
        }
        is_ahead
    }

    pub(crate) fn settle(&self, outcome: Result<()>) {
        self.outcome.get_or_init(|| outcome);
    }

    /// Whether the command is finished. It is retired, or about to be.
    pub(crate) fn is_settled(&self) -> bool {
        self.outcome.get().is_some()
    }

    pub(crate) fn failure(&self) -> Option<&Error> {
        self.outcome.get()?.as_ref().err()
    }

    /// Blocks while the command is in this phase.
    pub(crate) fn wait_while_in(&self, phase: Phase) {
        let mut watchers = self.watchers.lock();
        watchers.threads += 1;
        self.changed.wait_while(watchers, |_| self.phase() == phase).threads -= 1;
    }

    /// Blocks until the command has retired, but no longer than `limit`. Says
    /// whether it has.
    pub(crate) fn wait_for(&self, limit: Duration) -> bool {
        let mut watchers = self.watchers.lock();
        watchers.threads += 1;
        self.changed.wait_while_for(watchers, limit, |_| self.phase() < Phase::Retired).threads -=
            1;
        self.phase() == Phase::Retired
    }
}
