//! Queues, and the commands that they take.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use usm_kernel::language::as_bytes;
use usm_runtime::{Because, Indirect, QueueOptions};

use crate::{Call, Data, Device, ErrorKind, Event, Input, LaunchRange, Output, Result};

/// Submits commands to one device.
///
/// A command runs after the earlier ones that it conflicts with, on any queue: those that write
/// what it uses, or use what it writes. Independent commands run in any order, and copies overlap
/// with kernels. Clones are the same queue, and dropping it cancels nothing.
///
/// A call returns an error, and submits nothing, if its arguments cannot be right. A command that
/// fails later passes its cause to its [`Event`], to whatever reads what it wrote, and to
/// [`wait`](Self::wait).
#[derive(Clone)]
pub struct Queue {
    pub(crate) inner: Arc<usm_runtime::Queue>,
    device: Device,
}

/// The options of a [`Queue`].
#[derive(Clone, Debug)]
#[must_use]
pub struct QueueBuilder {
    device: Device,
    options: QueueOptions,
}

impl QueueBuilder {
    /// Whether uploads and downloads are staged, which is the default: several threads move the
    /// slice through pinned chunks, or copy it directly where the host can reach the array.
    /// Without staging, the driver is given the slice itself, and the call waits for it.
    pub fn staging(mut self, staging: bool) -> Self {
        self.options.staging = staging;
        self
    }

    /// Makes the queue. It fails if the device is lost.
    pub fn build(self) -> Result<Queue> {
        Ok(Queue {
            inner: usm_runtime::Queue::new(&self.device.inner, self.options)?,
            device: self.device,
        })
    }
}

fn expect_same_length(what: &str, from: usize, to: usize) -> Result<()> {
    if from == to {
        return Ok(());
    }
    Err(ErrorKind::InvalidArgument
        .because(format!("cannot {what} {from} elements into {to}; slice the longer side")))
}

impl Queue {
    /// A queue with the default options.
    pub fn new(device: &Device) -> Result<Self> {
        Self::builder(device).build()
    }

    /// Starts to choose the options of a queue.
    pub fn builder(device: &Device) -> QueueBuilder {
        QueueBuilder { device: device.clone(), options: QueueOptions { staging: true } }
    }

    /// The device that it submits to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Starts a command that has more to say than its operation.
    pub fn command(&self) -> Command<'_> {
        Command { queue: self, after: SmallVec::new(), indirect: Vec::new() }
    }

    /// Runs a kernel once for each work-item of `range`. Its first launch compiles it.
    pub fn launch(&self, range: impl LaunchRange, call: Call<'_>) -> Result<Event> {
        self.command().launch(range, call)
    }

    /// Copies between arrays of one length, of any kinds and devices.
    pub fn copy<T: Data>(
        &self,
        from: &(impl Input<T> + ?Sized),
        to: &mut (impl Output<T> + ?Sized),
    ) -> Result<Event> {
        self.command().copy(from, to)
    }

    /// Copies a slice into an array of its length. The slice is finished with when this returns.
    pub fn upload<T: Data>(&self, from: &[T], to: &mut (impl Output<T> + ?Sized)) -> Result<Event> {
        self.command().upload(from, to)
    }

    /// Waits for what writes an array, and copies it into a slice of its length.
    pub fn download<T: Data>(&self, from: &(impl Input<T> + ?Sized), to: &mut [T]) -> Result<()> {
        expect_same_length("download", from.len(), to.len())?;
        // SAFETY: the slice is borrowed exclusively and is as long, and any bytes are valid `Data`.
        unsafe { self.command().inner().download(from.operand().view, to.as_mut_ptr().cast()) }
    }

    /// Sets every element of an array.
    pub fn fill<T: Data>(&self, to: &mut (impl Output<T> + ?Sized), value: T) -> Result<Event> {
        self.command().fill(to, value)
    }

    /// Starts to move a shared array to this device, ahead of the kernel that needs it. Other
    /// kinds stay where they are.
    pub fn prefetch<T: Data>(&self, array: &(impl Input<T> + ?Sized)) -> Result<Event> {
        self.command().prefetch(array)
    }

    /// Waits until every earlier command of this queue has retired, and released what it held.
    ///
    /// It returns the first cause of failure that no call has returned yet. A failure, and all the
    /// commands that it made fail, count as one.
    pub fn wait(&self) -> Result<()> {
        self.inner.wait()
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("device", &self.device).finish_non_exhaustive()
    }
}

/// A command that is being built. Each operation submits it, as the [`Queue`]'s method of that
/// name does.
#[must_use = "a command does nothing until it is given an operation"]
pub struct Command<'a> {
    queue: &'a Queue,
    after: SmallVec<[usm_runtime::Event; 2]>,
    indirect: Vec<Indirect<'a>>,
}

impl<'a> Command<'a> {
    /// Makes the command wait for an event, and fail if that does.
    pub fn after(mut self, event: &Event) -> Self {
        self.after.push(event.0.clone());
        self
    }

    /// Declares that the kernel reads an array through a [`Ptr`](crate::Ptr).
    pub fn reads<T: Data>(mut self, array: &'a (impl Input<T> + ?Sized)) -> Self {
        self.indirect.push(Indirect { view: array.operand().view, writes: false });
        self
    }

    /// Declares that the kernel reads and writes an array through a [`Ptr`](crate::Ptr).
    pub fn writes<T: Data>(mut self, array: &'a mut (impl Output<T> + ?Sized)) -> Self {
        self.indirect.push(Indirect { view: (*array).operand().view, writes: true });
        self
    }

    pub(crate) fn inner(&self) -> usm_runtime::Command<'_> {
        usm_runtime::Command { queue: &self.queue.inner, after: &self.after }
    }

    /// The command, for an operation that follows no pointer.
    fn direct(&self) -> Result<usm_runtime::Command<'_>> {
        if self.indirect.is_empty() {
            return Ok(self.inner());
        }
        Err(ErrorKind::InvalidArgument
            .because("only a launch can declare uses with `reads` or `writes`"))
    }

    /// See [`Queue::launch`].
    pub fn launch(self, range: impl LaunchRange, call: Call<'_>) -> Result<Event> {
        let refuse = |problem: String| {
            self.queue.device.inner.refuse_launch(
                ErrorKind::InvalidArgument,
                call.0.entry.name,
                &problem,
            )
        };
        let range = range.geometry().map_err(refuse)?;
        // SAFETY: a `Call` has the arguments of its kernel. It, and this command, hold a `&mut`
        // borrow of each array that may be written.
        unsafe { self.inner().launch(range, call.0, &self.indirect) }.map(Event)
    }

    /// See [`Queue::copy`].
    pub fn copy<T: Data>(
        self,
        from: &(impl Input<T> + ?Sized),
        to: &mut (impl Output<T> + ?Sized),
    ) -> Result<Event> {
        expect_same_length("copy", from.len(), to.len())?;
        // SAFETY: `to` is borrowed exclusively, and is as long.
        unsafe { self.direct()?.copy(from.operand().view, to.operand().view) }.map(Event)
    }

    /// See [`Queue::upload`].
    pub fn upload<T: Data>(self, from: &[T], to: &mut (impl Output<T> + ?Sized)) -> Result<Event> {
        expect_same_length("upload", from.len(), to.len())?;
        // SAFETY: `to` is borrowed exclusively, and is as long.
        unsafe { self.direct()?.upload(as_bytes(from), to.operand().view) }.map(Event)
    }

    /// See [`Queue::fill`].
    pub fn fill<T: Data>(self, to: &mut (impl Output<T> + ?Sized), value: T) -> Result<Event> {
        // SAFETY: `to` is borrowed exclusively, and holds whole values.
        unsafe { self.direct()?.fill(to.operand().view, as_bytes(&[value])) }.map(Event)
    }

    /// See [`Queue::prefetch`].
    pub fn prefetch<T: Data>(self, array: &(impl Input<T> + ?Sized)) -> Result<Event> {
        Ok(Event(self.direct()?.prefetch(array.operand().view)))
    }
}

impl fmt::Debug for Command<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Command").field("queue", self.queue).finish_non_exhaustive()
    }
}
