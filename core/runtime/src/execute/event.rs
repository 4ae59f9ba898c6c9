//! The user's handles on the graph.

use std::sync::{Arc, Weak};
use std::task::{Poll, Waker};
use std::time::Duration;

use super::retire::retire;
use super::submission::new_node;
use super::tasks::check_wait;
use super::{Identity, NodeRef, Worklist};
use crate::graph::Phase;
use crate::support::{Because, Error, ErrorKind, Result};

/// The completion of a command or a gate.
#[derive(Clone)]
pub struct Event(pub(crate) NodeRef);

impl Event {
    /// An event that has ended already, with this failure if there is one.
    pub(crate) fn ended(
        what: &'static str,
        label: Option<&Arc<str>>,
        failure: Option<Error>,
    ) -> Self {
        let identity = Identity { label: label.cloned(), ..Identity::unqueued(what) };
        let mut gate = Gate(new_node(None, None, identity));
        gate.release(failure);
        gate.event()
    }

    /// Waits until the driver has finished with the command, even if its device is lost. A command on
    /// memory that is not the runtime's cannot be made safe by leaking it.
    pub(crate) fn wait_for_driver(&self) {
        self.0.wait();
        if let (Some(_), Some(device), Some(ticket)) =
            (self.0.failure(), &self.0.device, self.0.ticket())
        {
            // An error means that the driver has given the command up.
            let _ = device.driver.wait(ticket);
        }
    }

    /// Makes sure that the command is in the graph.
    pub(crate) fn enter(&self) {
        let postponed =
            self.0.identity.postponed_by.as_ref().filter(|_| self.0.phase() == Phase::Held);
        postponed.and_then(Weak::upgrade).inspect(|own| own.enter_all());
    }

    /// Waits, and returns the cause if the command failed.
    pub fn wait(&self) -> Result<()> {
        self.enter();
        self.0.result()
    }

    /// The result if the command has retired. If not, `waker` is woken when it has.
    pub fn poll(&self, waker: &Waker) -> Poll<Result<()>> {
        self.enter();
        if self.0.phase() < Phase::Free {
            check_wait([&self.0])?;
        }
        if self.0.wake_at_retirement(waker) { Poll::Pending } else { Poll::Ready(self.wait()) }
    }

    /// As [`poll`](Self::poll), for the library's own use: a failure does not count as reported.
    pub fn peek(&self, waker: &Waker) -> Poll<Result<()>> {
        self.enter();
        if self.0.wake_at_retirement(waker) {
            return Poll::Pending;
        }
        Poll::Ready(self.0.failure().cloned().map_or(Ok(()), Err))
    }

    /// The command's label, or else the name of its kernel or operation.
    pub fn name(&self) -> &str {
        self.0.identity.name()
    }

    /// Waits, and returns how long the command ran.
    pub fn duration(&self) -> Result<Duration> {
        if !self.0.identity.profiled {
            return Err(ErrorKind::InvalidArgument.because(format!(
                "`{}` was not timed; submit it to a queue that was built with `profiling(true)`",
                self.name()
            )));
        }
        self.wait()?;
        let span = self.0.span.get().ok_or_else(|| {
            ErrorKind::Driver.because(format!("the driver did not say when `{}` ran", self.name()))
        })?;
        Ok(Duration::from_nanos(span.start.abs_diff(span.end)))
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_complete(&self) -> bool {
        self.enter();
        if let (Phase::Dispatched, Some(device)) = (self.0.phase(), &self.0.device) {
            retire(device);
        }
        let settled = self.0.is_settled();
        if settled {
            // Another thread may be a few instructions from the end of retiring it.
            self.0.wait();
        }
        settled
    }
}

/// An event that the user completes.
pub struct Gate(NodeRef);

impl Default for Gate {
    fn default() -> Self {
        Self::named("gate")
    }
}

impl Gate {
    /// A closed gate that has this name in graphs.
    pub fn named(what: &'static str) -> Self {
        Self(new_node(None, None, Identity::unqueued(what)))
    }

    /// The event that opening completes.
    pub fn event(&self) -> Event {
        Event(self.0.clone())
    }

    /// Lets the commands behind the gate run.
    pub fn open(mut self) {
        self.release(None);
    }

    /// Fails the commands behind the gate.
    pub fn fail(mut self, cause: Error) {
        self.release(Some(cause));
    }

    fn release(&mut self, failure: Option<Error>) {
        let (mut woken, mut job) = (Worklist::default(), self.0.job.lock());
        self.0.settle(failure.map_or(Ok(()), Err));
        woken.retire(&self.0, &mut job);
        drop(job);
        woken.run();
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        if !self.0.is_settled() {
            self.release(Some(ErrorKind::Cancelled.because(
                "a gate was dropped without being opened, so the commands behind it did not run",
            )));
        }
    }
}
