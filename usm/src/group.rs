//! Several operations as one command, and recordings of them.

use std::fmt;

use usm_language::types::as_bytes;
use usm_runtime::Indirect;
use usm_runtime::sync::Mutex;

use crate::command::expect_same_length;
use crate::{Call, Data, Event, Input, LaunchRange, Output, Queue, Result};

/// Collects the operations of [a group](Queue::group) or [a recording](Queue::record).
///
/// The operations run as one command on the queue's device, in the order in which you list them.
/// Each is checked, and its kernel is compiled, when you list it. Every array has to belong to that
/// device, or be a shared array. An algorithm [takes the group](crate::QueueOrGroup) in place of a
/// queue.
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
///
/// # What the closure may not do
///
/// The listed operations run only after the closure has returned. Anything that the closure did by
/// itself would *overtake* them: it would happen first, although it comes later in the program. So
/// these calls return `InvalidArgument` inside the closure:
///
/// - submitting a command to the same queue, or, for a recording, to any queue;
/// - waiting for that queue, once an operation has been listed;
/// - submitting a command to another queue, or using an array on the host, if that conflicts with a
///   listed operation.
///
/// Making a new array is allowed.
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

    /// Declares that the kernels which are listed after this call read an array through a
    /// [`Ptr`](crate::Ptr).
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the array belongs to another device and is not shared.
    pub fn reads<T: Data>(&mut self, array: &(impl Input<T> + ?Sized)) -> Result<()> {
        self.inner.get_mut().declare(Indirect { view: array.operand().view, writes: false })
    }

    /// Declares that the kernels which are listed after this call read and write an array through a
    /// [`Ptr`](crate::Ptr).
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the array belongs to another device and is not shared.
    pub fn writes<T: Data>(&mut self, array: &mut (impl Output<T> + ?Sized)) -> Result<()> {
        self.inner.get_mut().declare(Indirect { view: (*array).operand().view, writes: true })
    }

    /// Adds a launch of a kernel. See [`Queue::launch`].
    ///
    /// # Errors
    ///
    /// The same as for [`Queue::launch`].
    pub fn launch(&mut self, range: impl LaunchRange, call: Call<'_>) -> Result<()> {
        let range = self.queue.geometry(range, &call)?;
        // SAFETY: a `Call` has the arguments of its kernel, and a `&mut` borrow of each array that
        // may be written.
        unsafe { self.inner.get_mut().launch(range, call.0) }
    }

    /// Adds a copy from one array to another of the same length.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the lengths differ, or if an array belongs to another device and is
    ///   not shared.
    /// - `OutOfMemory` if the data has to pass through the device's own memory, as it does between
    ///   two host arrays of a GPU, and there is no room for it there.
    pub fn copy<T: Data>(
        &mut self,
        from: &(impl Input<T> + ?Sized),
        to: &mut (impl Output<T> + ?Sized),
    ) -> Result<()> {
        expect_same_length("copy", from.len(), to.len())?;
        // SAFETY: `to` is borrowed exclusively, and is as long.
        unsafe { self.inner.get_mut().copy(from.operand().view, to.operand().view) }
    }

    /// Adds a copy from a slice to an array of the same length. The group keeps a copy of what the
    /// slice holds now.
    ///
    /// # Errors
    ///
    /// Those of [`copy`](Self::copy), and `OutOfMemory` if there is no host memory for the group's
    /// copy of the slice.
    pub fn upload<T: Data>(
        &mut self,
        from: &[T],
        to: &mut (impl Output<T> + ?Sized),
    ) -> Result<()> {
        expect_same_length("upload", from.len(), to.len())?;
        // SAFETY: `to` is borrowed exclusively, and is as long.
        unsafe { self.inner.get_mut().upload(as_bytes(from), to.operand().view) }
    }

    /// Adds an operation that sets every element of an array to `value`.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the array belongs to another device and is not shared.
    /// - `OutOfMemory` if the fill needs a temporary array, and there is no room for it.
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

/// Operations that were [recorded](Queue::record) once, and can be submitted many times at little
/// cost. On CUDA, a recording is a CUDA graph.
///
/// A replay works on whatever the arrays hold when it runs. By-value arguments and uploaded slices
/// keep the values that they had when they were recorded.
///
/// A recording borrows nothing, so you can use its arrays between replays. It keeps them alive
/// until it has been dropped and its last replay has finished.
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
    /// Submits the operations, as one command, to the queue that recorded them. To use another
    /// queue, or to give events or a label, call [`Command::replay`](crate::Command::replay).
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the host is reading an array that the operations write, or writing
    ///   one that they use. The host does so while it holds a guard, and during an upload or a
    ///   download on another thread.
    /// - `InvalidArgument` if the replay would [overtake a
    ///   group](CommandGroup#what-the-closure-may-not-do).
    pub fn replay(&self) -> Result<Event> {
        self.queue.command().replay(self)
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("queue", &self.queue).finish_non_exhaustive()
    }
}
