//! Building a command.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::types::as_bytes;
use usm_runtime::{Because, Indirect};

use crate::task::{Shape, Uses};
use crate::{
    Call, CommandGroup, Data, ErrorKind, Event, Input, LaunchRange, Output, Queue, Recording,
    Result, TaskArrays, TaskSlices,
};

/// Why a host task failed.
pub(crate) type TaskError = Box<dyn std::error::Error + Send + Sync>;

pub(crate) fn expect_same_length(what: &str, from: usize, to: usize) -> Result<()> {
    if from == to {
        return Ok(());
    }
    Err(ErrorKind::InvalidArgument
        .because(format!("cannot {what} {from} elements into {to}; slice the longer side")))
}

/// A command that is being built. [`Queue::command`] returns one.
///
/// First give it a [`label`](Self::label), events to run [`after`](Self::after), or arrays that it
/// [`reads`](Self::reads) or [`writes`](Self::writes) through pointers. Then submit it with one of
/// the other methods, which work as the [`Queue`]'s methods of the same names do.
///
/// Only a launch, a group and a native command can declare arrays with `reads` and `writes`.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let (mut a, mut b) = (DeviceArray::zeroed(&q, 4)?, DeviceArray::zeroed(&q, 4)?);
/// let first = q.fill(&mut a, 1u8)?;
/// let second = q.command().after(&first).label("second").fill(&mut b, 2u8)?;
/// second.wait()?;
/// assert!(first.is_complete() && second.name() == "second");
/// # Ok::<(), usm::Error>(())
/// ```
#[must_use = "a command does nothing until it is given an operation"]
pub struct Command<'a> {
    pub(crate) queue: &'a Queue,
    after: SmallVec<[usm_runtime::Event; 2]>,
    pub(crate) indirect: Vec<Indirect<'a>>,
    pub(crate) label: Option<Arc<str>>,
}

impl<'a> Command<'a> {
    pub(crate) fn new(queue: &'a Queue) -> Self {
        Self { queue, after: SmallVec::new(), indirect: Vec::new(), label: None }
    }

    /// Names the command in traces, graphs and errors.
    pub fn label(mut self, label: impl AsRef<str>) -> Self {
        self.label = Some(label.as_ref().into());
        self
    }

    /// Makes the command wait for an event. If the event fails, the command fails with the same
    /// error. Call this once for each event.
    pub fn after(mut self, event: &Event) -> Self {
        self.after.push(event.0.clone());
        self
    }

    /// Declares that the command reads an array which is not among its arguments, through a
    /// [`Ptr`](crate::Ptr) or as a [native command](Self::native). The array is then ordered, moved
    /// and kept alive as an argument would be.
    pub fn reads<T: Data>(mut self, array: &'a (impl Input<T> + ?Sized)) -> Self {
        self.indirect.push(Indirect { view: array.operand().view, writes: false });
        self
    }

    /// Declares that the command reads and writes an array which is not among its arguments. See
    /// [`reads`](Self::reads).
    pub fn writes<T: Data>(mut self, array: &'a mut (impl Output<T> + ?Sized)) -> Self {
        self.indirect.push(Indirect { view: (*array).operand().view, writes: true });
        self
    }

    pub(crate) fn inner(&self) -> usm_runtime::Command<'_> {
        usm_runtime::Command::new(&self.queue.inner, &self.after, self.label.as_ref())
    }

    /// The command, for an operation that follows no pointer.
    pub(crate) fn direct(&self) -> Result<usm_runtime::Command<'_>> {
        if self.indirect.is_empty() {
            return Ok(self.inner());
        }
        Err(ErrorKind::InvalidArgument.because(
            "only a launch, a group or a native command can declare uses with `reads` or `writes`",
        ))
    }

    /// Submits the command as a launch of a kernel. See [`Queue::launch`].
    ///
    /// # Errors
    ///
    /// Those of [`Queue::launch`], and `InvalidArgument` if a declared array belongs to another
    /// device and is not shared.
    pub fn launch(self, range: impl LaunchRange, call: Call<'_>) -> Result<Event> {
        let range = self.queue.geometry(range, &call)?;
        // SAFETY: a `Call` has the arguments of its kernel. It, and this command, hold a `&mut`
        // borrow of each array that may be written.
        unsafe { self.inner().launch(range, call.0, &self.indirect) }.map(Event)
    }

    /// Submits the command as a copy between two arrays. See [`Queue::copy`].
    ///
    /// # Errors
    ///
    /// Those of [`Queue::copy`], and `InvalidArgument` if the command has declared an array.
    pub fn copy<T: Data>(
        self,
        from: &(impl Input<T> + ?Sized),
        to: &mut (impl Output<T> + ?Sized),
    ) -> Result<Event> {
        expect_same_length("copy", from.len(), to.len())?;
        // SAFETY: `to` is borrowed exclusively, and is as long.
        unsafe { self.direct()?.copy(from.operand().view, to.operand().view) }.map(Event)
    }

    /// Submits the command as a copy from a slice to an array. See [`Queue::upload`].
    ///
    /// # Errors
    ///
    /// Those of [`Queue::upload`], and `InvalidArgument` if the command has declared an array.
    pub fn upload<T: Data>(self, from: &[T], to: &mut (impl Output<T> + ?Sized)) -> Result<Event> {
        expect_same_length("upload", from.len(), to.len())?;
        // SAFETY: `to` is borrowed exclusively, and is as long.
        unsafe { self.direct()?.upload(as_bytes(from), to.operand().view) }.map(Event)
    }

    /// Submits the command as a fill of an array. See [`Queue::fill`].
    ///
    /// # Errors
    ///
    /// Those of [`Queue::fill`], and `InvalidArgument` if the command has declared an array.
    pub fn fill<T: Data>(self, to: &mut (impl Output<T> + ?Sized), value: T) -> Result<Event> {
        // SAFETY: `to` is borrowed exclusively, and holds whole values.
        unsafe { self.direct()?.fill(to.operand().view, as_bytes(&[value])) }.map(Event)
    }

    /// Submits the command as a move of a shared array to the device. See [`Queue::prefetch`].
    ///
    /// # Errors
    ///
    /// Those of [`Queue::prefetch`], and `InvalidArgument` if the command has declared an array.
    pub fn prefetch<T: Data>(self, array: &(impl Input<T> + ?Sized)) -> Result<Event> {
        self.direct()?.prefetch(array.operand().view).map(Event)
    }

    /// Submits the command as a closure that runs on the host. See [`Queue::host_task`].
    ///
    /// # Errors
    ///
    /// Those of [`Queue::host_task`], and `InvalidArgument` if the command has declared an array.
    pub fn host_task<A: TaskArrays>(
        self,
        arrays: A,
        task: impl for<'t> FnOnce(TaskSlices<'t, A>) + Send + 'static,
    ) -> Result<Event> {
        self.submit_task(&arrays, infallible::<A::Shape>(task))
    }

    /// Submits the command as a closure that runs on the host, and may fail. See
    /// [`Queue::try_host_task`].
    ///
    /// # Errors
    ///
    /// The same as for [`host_task`](Self::host_task).
    pub fn try_host_task<A: TaskArrays>(
        self,
        arrays: A,
        task: impl for<'t> FnOnce(
            TaskSlices<'t, A>,
        ) -> Result<(), Box<dyn std::error::Error + Send + Sync>>
        + Send
        + 'static,
    ) -> Result<Event> {
        self.submit_task(&arrays, task)
    }

    fn submit_task<S: Shape>(
        self,
        arrays: &impl TaskArrays<Shape = S>,
        task: impl for<'t> FnOnce(S::Slices<'t>) -> Result<(), TaskError> + Send + 'static,
    ) -> Result<Event> {
        let mut uses = Uses::default();
        arrays.list(&mut uses);
        // SAFETY: `TaskArrays` admits only host-visible arrays, and holds a `&mut` borrow of each
        // that it says is written. The closure cannot keep a slice, and while it runs, the runtime
        // keeps each array current at home and orders every conflicting use.
        let submitted = unsafe {
            self.direct()?.host_task(&uses.0, |places| task(S::lend(places)).map_err(with_causes))
        };
        submitted.map(Event)
    }

    /// Submits the command as a group of operations. See [`Queue::group`]. The arrays that the
    /// command has declared are declared for every kernel of the group.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::group`], and `InvalidArgument` if a declared array belongs to another
    /// device and is not shared.
    pub fn group(self, list: impl FnOnce(&mut CommandGroup) -> Result<()>) -> Result<Event> {
        let mut group = CommandGroup::new(self.queue);
        self.indirect.iter().try_for_each(|&array| group.inner.get_mut().declare(array))?;
        self.inner().replay(&group.listed_by(list, false)?).map(Event)
    }

    /// Submits the command as a replay of a recording, which any queue of the same device may have
    /// made. See [`Recording::replay`].
    ///
    /// # Errors
    ///
    /// Those of [`Recording::replay`], and `InvalidArgument` if the recording is for another
    /// device, or if the command has declared an array.
    pub fn replay(self, recording: &Recording) -> Result<Event> {
        self.direct()?.replay(&recording.inner).map(Event)
    }
}

fn infallible<S: Shape>(
    task: impl for<'t> FnOnce(S::Slices<'t>) + Send + 'static,
) -> impl for<'t> FnOnce(S::Slices<'t>) -> Result<(), TaskError> + Send + 'static {
    |slices| {
        task(slices);
        Ok(())
    }
}

/// Only text is kept, since dropping the user's own error would run their code inside the runtime.
pub(crate) fn with_causes(error: TaskError) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

impl<'a> From<&'a Queue> for Command<'a> {
    fn from(queue: &'a Queue) -> Self {
        Self::new(queue)
    }
}

impl fmt::Debug for Command<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Command").field("queue", self.queue).finish_non_exhaustive()
    }
}
