//! Events and gates.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::Result;

/// A handle with which to wait for a submitted command, and to learn whether it succeeded.
///
/// Commands that share an array are ordered without events, so most events can simply be dropped,
/// which cancels nothing. Keep one to wait for its command on the host, or to pass to
/// [`Command::after`](crate::Command::after) for an order that no array implies.
///
/// An event is also a [`Future`], which works with any executor: `event.await` gives the result of
/// `event.wait()` without blocking the thread.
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
    /// Blocks until the command has finished.
    ///
    /// # Errors
    ///
    /// If the command failed, this returns its error, however often it is called. That may be the
    /// error of an earlier command on which this one depended.
    ///
    /// In a host task, it returns `InvalidArgument` if the command is that task or has to follow
    /// it, since the wait could never end.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Returns whether the command has finished, with success or with failure. It does not wait.
    pub fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    /// Waits for the command, and returns how long it ran on its device, or on the host if it is a
    /// host task. That excludes the time that it waited to start, and the time that it took to move
    /// its shared arrays.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` unless the command's queue was built with
    ///   [`profiling`](crate::QueueBuilder::profiling).
    /// - Any error of [`wait`](Self::wait).
    /// - `Driver` if the driver did not report when the command ran.
    pub fn duration(&self) -> Result<Duration> {
        self.0.duration()
    }

    /// Returns the command's [label](crate::Command::label), or else the name of its kernel or
    /// operation.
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

/// An event that you complete yourself, to hold commands back until you do.
///
/// Pass its [`event`](Self::event) to [`Command::after`](crate::Command::after), and later
/// [`open`](Self::open) it. If the gate is dropped without being opened, the commands behind it
/// fail with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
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
    /// Makes a closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the event that completes when the gate is opened.
    pub fn event(&self) -> Event {
        Event(self.0.event())
    }

    /// Opens the gate, which lets the commands behind it run.
    pub fn open(self) {
        self.0.open();
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gate").finish_non_exhaustive()
    }
}
