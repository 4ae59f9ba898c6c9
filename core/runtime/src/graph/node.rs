//! A command, as other commands and waiting threads see it.

use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::time::Duration;

use smallvec::SmallVec;

use super::{Identity, Job, Worklist, check_wait};
use crate::driver::Ticket;
use crate::sync::atomic::{AtomicU8, Ordering};
use crate::sync::{Condvar, Mutex};
use crate::trace::Time;
use crate::{Device, Error, Result};

/// How far a command has got. It only moves forward, and may skip phases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// It needs a closed gate, directly or through its predecessors. Only the user may wait for it.
    Held,
    /// It needs no gate, but it is a host task or follows one, and that may block.
    Tasked,
    /// It will finish unaided, but may still need memory for a mirror.
    Free,
    /// It has its memory, and waits only for work that has too.
    Bound,
    /// It is with the driver, and has a ticket.
    Dispatched,
    /// It and all its predecessors are finished, and it holds nothing.
    Retired,
}

pub(crate) struct Node {
    /// The device that runs it. Gates and work for the host's own threads have none.
    pub(crate) device: Option<Arc<Device>>,
    pub(crate) identity: Identity,
    /// Locked by whichever thread is moving the command on.
    pub(crate) job: Mutex<Job>,
    /// Written under the lock of `watchers`.
    phase: AtomicU8,
    /// With whether the driver took the whole command.
    ticket: OnceLock<(Ticket, bool)>,
    /// Set as retirement begins.
    outcome: OnceLock<Result<()>>,
    /// When it ran, if it was timed.
    pub(super) span: OnceLock<Range<Time>>,
    watchers: Mutex<Watchers>,
    changed: Condvar,
}

/// Who is told of the next change of phase.
#[derive(Default)]
struct Watchers {
    /// The parked commands. Each is in one such list, and holds no lane.
    nodes: SmallVec<[NodeRef; 2]>,
    threads: usize,
    /// These are told only of retirement.
    wakers: Vec<Waker>,
}

/// A shared node, compared by identity.
#[derive(Clone)]
pub(crate) struct NodeRef(Arc<Node>);

impl Deref for NodeRef {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl NodeRef {
    /// Tells the node from all others, while this refers to it.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn is_unique(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// Waits, and hands the command's failure to the user.
    pub(crate) fn result(&self) -> Result<()> {
        if self.phase() < Phase::Free {
            check_wait([self])?;
        }
        self.wait();
        self.failure().map_or(Ok(()), |cause| {
            cause.report();
            Err(cause.clone())
        })
    }
}

impl PartialEq for NodeRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Node {
    /// A held command with an empty job, in the memory of `spare` if nothing else refers to that.
    pub(crate) fn renew(
        spare: Option<NodeRef>,
        device: Option<&Arc<Device>>,
        identity: Identity,
    ) -> NodeRef {
        if let Some(mut spare) = spare
            && let Some(node) = Arc::get_mut(&mut spare.0)
        {
            if node.device.as_ref().map(Arc::as_ptr) != device.map(Arc::as_ptr) {
                node.device = device.cloned();
            }
            node.identity = identity;
            *node.phase.get_mut() = Phase::Held as u8;
            node.ticket.take();
            node.outcome.take();
            node.span.take();
            return spare;
        }
        NodeRef(Arc::new(Self {
            device: device.cloned(),
            identity,
            span: OnceLock::new(),
            job: Mutex::default(),
            phase: AtomicU8::new(Phase::Held as u8),
            ticket: OnceLock::new(),
            outcome: OnceLock::new(),
            watchers: Mutex::default(),
            changed: Condvar::default(),
        }))
    }

    pub(crate) fn phase(&self) -> Phase {
        use Phase::{Bound, Dispatched, Free, Held, Retired, Tasked};
        [Held, Tasked, Free, Bound, Dispatched, Retired]
            [usize::from(self.phase.load(Ordering::Acquire))]
    }

    /// Moves on, and wakes whoever watches.
    pub(crate) fn enter(&self, phase: Phase, woken: &mut Worklist) {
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
    pub(crate) fn park(&self, watcher: &NodeRef, phase: Phase) -> bool {
        let mut watchers = self.watchers.lock();
        let unchanged = self.phase() == phase;
        if unchanged {
            watchers.nodes.push(watcher.clone());
        }
        unchanged
    }

    /// Has `waker` woken at retirement. Returns false if that is past.
    pub(super) fn wake_at_retirement(&self, waker: &Waker) -> bool {
        // Cloning and dropping a waker are the user's code, so both happen outside the lock.
        let waker = waker.clone();
        let mut watchers = self.watchers.lock();
        let is_ahead = self.phase() < Phase::Retired;
        if is_ahead && !watchers.wakers.iter().any(|known| known.will_wake(&waker)) {
            watchers.wakers.push(waker);
        }
        is_ahead
    }

    pub(crate) fn ticket(&self) -> Option<Ticket> {
        self.ticket.get().map(|(ticket, _)| *ticket)
    }

    pub(crate) fn set_ticket(&self, ticket: Ticket, accepted: bool) {
        self.ticket.get_or_init(|| (ticket, accepted));
    }

    /// Whether the driver of `device` has the command, and has refused no part of it.
    pub(crate) fn is_accepted_by(&self, device: &Device) -> bool {
        self.is_on(device) && self.ticket.get().is_some_and(|(_, accepted)| *accepted)
    }

    pub(crate) fn is_on(&self, device: &Device) -> bool {
        self.device.as_deref().is_some_and(|own| std::ptr::eq(own, device))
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

    /// Blocks until the command has retired, retiring its device's work on this thread.
    pub(crate) fn wait(&self) {
        loop {
            match (self.phase(), &self.device, self.ticket()) {
                (Phase::Retired, ..) => return,
                (Phase::Dispatched, Some(device), Some(ticket)) => device.retire_through(ticket),
                (phase, ..) => {
                    let mut watchers = self.watchers.lock();
                    watchers.threads += 1;
                    self.changed.wait_while(watchers, |_| self.phase() == phase).threads -= 1;
                }
            }
        }
    }

    /// Blocks until a command that has no device has retired, but no longer than `limit`. Says
    /// whether it has.
    pub(super) fn wait_for(&self, limit: Duration) -> bool {
        let mut watchers = self.watchers.lock();
        watchers.threads += 1;
        self.changed.wait_while_for(watchers, limit, |_| self.phase() < Phase::Retired).threads -=
            1;
        self.phase() == Phase::Retired
    }
}
