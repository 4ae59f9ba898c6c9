//! Several operations as one command, and recordings of them.

use std::fmt;

use usm_language::types::as_bytes;
use usm_runtime::Indirect;
use usm_runtime::sync::Mutex;

use crate::command::expect_same_length;
use crate::{Call, Data, Event, Input, LaunchRange, Output, Queue, Result};

/// The operations of [a group](Queue::group) or [a recording](Queue::record), as they are listed.
///
/// They run in that order, as one command, on the queue's device. Each is checked, and its kernel
/// compiled, when it is listed. Their arrays are that device's own, or shared.
///
/// Nothing runs until the closure has returned. So inside it, a command on the queue itself, or the
/// host's use of what is listed, would come out of order, and is `InvalidArgument`. An algorithm
/// [takes the group](crate::QueueOrGroup) in place of the queue.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let (mut a, mut b) = (DeviceArray::zeroed(&q, 2)?, DeviceArray::zeroed(&q, 2)?);
/// q.group(|group| {
///     group.fill(&mut a, 7u8)?;
///     group.copy(&a, &mut b)
/// })?;
/// assert_eq!(b.to_vec()?, [7, 7]);
/// # Ok::<(), usm::Error>(())
/// ```
pub struct CommandGroup {
    pub(crate) queue: Queue,
    /// Algorithms share the group, since a generic `&mut` would be moved, and so serve only one.
    pub(crate) inner: Mutex<usm_runtime::Group>,
}

impl CommandGroup {
    pub(crate) fn new(queue: &Queue) -> Self {
        Self { queue: queue.clone(), inner: Mutex::new(usm_runtime::Group::new(&queue.inner)) }
    }

    /// Has the user's closure list the operations, and ends the group.
    pub(crate) fn listed_by(
        mut self,
        list: impl FnOnce(&mut Self) -> Result<()>,
        is_recording: bool,
    ) -> Result<usm_runtime::Recording> {
        let _listed = self.inner.get_mut().list(is_recording);
        list(&mut self)?;
        Ok(self
            .inner
            .into_inner()
            .finish(if is_recording { "replay" } else { "group" }, is_recording))
    }

    /// Declares that the kernels after this read an array through a [`Ptr`](crate::Ptr).
    pub fn reads<T: Data>(&mut self, array: &(impl Input<T> + ?Sized)) -> Result<()> {
        self.inner.get_mut().declare(Indirect { view: array.operand().view, writes: false })
    }

    /// Declares that the kernels after this read and write an array through a [`Ptr`](crate::Ptr).
    pub fn writes<T: Data>(&mut self, array: &mut (impl Output<T> + ?Sized)) -> Result<()> {
        self.inner.get_mut().declare(Indirect { view: (*array).operand().view, writes: true })
    }

    /// See [`Queue::launch`].
    pub fn launch(&mut self, range: impl LaunchRange, call: Call<'_>) -> Result<()> {
        let range = self.queue.geometry(range, &call)?;
        // SAFETY: a `Call` has the arguments of its kernel, and a `&mut` borrow of each array that
        // may be written.
        unsafe { self.inner.get_mut().launch(range, call.0) }
    }

    /// See [`Queue::copy`].
    pub fn copy<T: Data>(
        &mut self,
        from: &(impl Input<T> + ?Sized),
        to: &mut (impl Output<T> + ?Sized),
    ) -> Result<()> {
        expect_same_length("copy", from.len(), to.len())?;
        // SAFETY: `to` is borrowed exclusively, and is as long.
        unsafe { self.inner.get_mut().copy(from.operand().view, to.operand().view) }
    }

    /// See [`Queue::upload`]. The group keeps a copy of the slice.
    pub fn upload<T: Data>(
        &mut self,
        from: &[T],
        to: &mut (impl Output<T> + ?Sized),
    ) -> Result<()> {
        expect_same_length("upload", from.len(), to.len())?;
        // SAFETY: `to` is borrowed exclusively, and is as long.
        unsafe { self.inner.get_mut().upload(as_bytes(from), to.operand().view) }
    }

    /// See [`Queue::fill`].
    pub fn fill<T: Data>(&mut self, to: &mut (impl Output<T> + ?Sized), value: T) -> Result<()> {
        // SAFETY: `to` is borrowed exclusively, and holds whole values.
        unsafe { self.inner.get_mut().fill(to.operand().view, as_bytes(&[value])) }
    }
}

impl fmt::Debug for CommandGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandGroup").field("queue", &self.queue).finish_non_exhaustive()
    }
}

/// Operations that were [recorded](Queue::record) once, to be submitted many times at little cost.
/// On CUDA they are a CUDA graph.
///
/// A replay works on what the arrays hold then, with the by-value arguments that were recorded. The
/// recording borrows nothing: it keeps its arrays alive until it is dropped and its last replay
/// has retired.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn double(x: &mut u32) {
///     *x *= 2;
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[1, 3])?;
/// let twice = q.record(|g| (0..2).try_for_each(|_| g.launch(2, double(&mut a))))?;
/// for _ in 0..3 {
///     twice.replay()?;
/// }
/// assert_eq!(a.to_vec()?, [64, 192]);
/// # Ok::<(), usm::Error>(())
/// ```
#[must_use = "a recording runs only when it is replayed"]
pub struct Recording {
    pub(crate) queue: Queue,
    pub(crate) inner: usm_runtime::Recording,
}

impl Recording {
    /// Submits the operations, as one command, to the queue that recorded them.
    ///
    /// It is `InvalidArgument` while the host reads an array that they write, or writes one that
    /// they use. [`Command::replay`](crate::Command::replay) takes another queue, events or a label.
    pub fn replay(&self) -> Result<Event> {
        self.queue.command().replay(self)
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("queue", &self.queue).finish_non_exhaustive()
    }
}
