//! A command in the graph, and waiting for one.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::retire::retire_through;
use super::tasks::check_wait;
use super::{Device, Edges, Identity, Job, NodeRef};
use crate::driver::Ticket;
use crate::graph::Phase;
use crate::support::Result;
use crate::support::clock::Time;
use crate::support::sync::Mutex;

/// What a node of the graph holds.
pub(crate) struct Submission {
    /// The device that runs it. Gates and work for the host's own threads have none.
    pub(crate) device: Option<Arc<Device>>,
    pub(crate) identity: Identity,
    /// Locked by whichever thread is moving the command on.
    pub(crate) job: Mutex<Job>,
    /// With whether the driver took the whole command.
    ticket: OnceLock<(Ticket, bool)>,
    /// When it ran, if it was timed.
    pub(crate) span: OnceLock<Range<Time>>,
    /// Set when a transfer retires: whether the data that it moved was written by a user's command
    /// that failed.
    pub(super) passes_users_failure: OnceLock<bool>,
}

impl crate::memory::Holder for NodeRef {}

impl crate::graph::Command for Submission {
    fn with_edges(&self, visit: impl FnOnce(&Edges)) {
        visit(&self.job.lock().progress.edges);
    }
}

/// A held command with an empty job, in the memory of `spare` if nothing else refers to that.
pub(crate) fn new_node(
    spare: Option<NodeRef>,
    device: Option<&Arc<Device>>,
    identity: Identity,
) -> NodeRef {
    if let Some(mut spare) = spare
        && let Some(own) = spare.renew()
    {
        if own.device.as_ref().map(Arc::as_ptr) != device.map(Arc::as_ptr) {
            own.device = device.cloned();
        }
        (own.identity, own.ticket, own.span) = (identity, OnceLock::new(), OnceLock::new());
        return spare;
    }
    let (job, ticket, span, passes_users_failure) = Default::default();
    NodeRef::new(Submission {
        device: device.cloned(),
        identity,
        job,
        ticket,
        span,
        passes_users_failure,
    })
}

impl Submission {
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
}

impl NodeRef {
    /// Whether it has failed, and that goes back to a command of the user's, and not to a transfer.
    pub(super) fn has_users_failure(&self) -> bool {
        let is_users =
            !self.identity.is_transfer() || self.passes_users_failure.get() == Some(&true);
        self.failure().is_some() && is_users
    }

    /// Blocks until the command has retired, retiring its device's work on this thread.
    pub(crate) fn wait(&self) {
        loop {
            match (self.phase(), &self.device, self.ticket()) {
                (Phase::Retired, ..) => return,
                (Phase::Dispatched, Some(device), Some(ticket)) => retire_through(device, ticket),
                (phase, ..) => self.wait_while_in(phase),
            }
        }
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

impl Edges {
    /// Waits for all of them, and hands the first failure that is passed on to the user.
    pub(crate) fn result(&self) -> Result<()> {
        check_wait(self.starting_at(0))?;
        self.starting_at(0).for_each(|node| node.wait());
        self.iter().filter(|(_, passes)| *passes).try_for_each(|(node, _)| node.result())
    }
}
