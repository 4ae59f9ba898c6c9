//! Events and gates.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::Result;

/// The completion of a command. Dropping it cancels nothing.
///
/// Commands that share an array are ordered without events. Use one to wait on the host, or with
/// [`Command::after`](crate::Command::after) for an order that no array shows.
///
/// It is also a [`Future`], for any executor: `event.await` is `event.wait()` without blocking.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let failing = q.try_host_task((), |()| Err("the disk is full".into()))?;
/// assert_eq!(failing.wait().unwrap_err().kind(), ErrorKind::HostTask);
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Clone)]
pub struct Event(pub(crate) usm_runtime::Event);

impl Event {
    /// Waits for the command, and returns the cause if it failed.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Whether the command has ended, well or not. It does not wait.
    pub fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    /// Waits for the command, and returns how long it ran on its device, or on the host for a host
    /// task. That leaves out waiting, and the migrations that it needed.
    ///
    /// It is `InvalidArgument` unless the queue has [`profiling`](crate::QueueBuilder::profiling).
    pub fn duration(&self) -> Result<Duration> {
        self.0.duration()
    }

    /// The command's [label](crate::Command::label), or else the name of its kernel or operation.
    pub fn name(&self) -> &str {
        self.0.name()
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        self.0.poll(context.waker())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("name", &self.name())
            .field("complete", &self.is_complete())
            .finish()
    }
}

/// An event that you complete, to hold commands back until then.
///
/// Dropping it unopened fails those commands with [`ErrorKind::Cancelled`](crate::ErrorKind).
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::zeroed(&q, 4)?;
/// let gate = Gate::new();
/// let filled = q.command().after(&gate.event()).fill(&mut a, 7u8)?;
/// assert!(!filled.is_complete());
/// gate.open();
/// assert_eq!(a.to_vec()?, [7; 4]);
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Default)]
#[must_use = "a gate that is dropped cancels the commands behind it"]
pub struct Gate(usm_runtime::Gate);

impl Gate {
    /// A closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// The event that completes when the gate is opened.
    pub fn event(&self) -> Event {
        Event(self.0.event())
    }

    /// Lets the commands behind the gate run.
    pub fn open(self) {
        self.0.open();
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gate").finish_non_exhaustive()
    }
}
