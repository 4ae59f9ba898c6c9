//! Queues.

use std::fmt;
use std::sync::Arc;

use usm_language::launch::Geometry;
use usm_runtime::{Fusion, QueueOptions};

use crate::algorithms::Manner;
use crate::command::expect_same_length;
use crate::{
    Call, Command, CommandGroup, Data, Device, ErrorKind, Event, Input, LaunchRange, Output,
    Recording, Result, TaskArrays, TaskSlices,
};

/// Submits commands, such as launches of kernels, copies and fills, to one device.
///
/// Submitting returns an [`Event`] without waiting for the command to run. The command runs after
/// every earlier command that it *conflicts* with, on any queue. Two commands conflict if one
/// writes bytes that the other reads or writes. Commands that do not conflict run in any order, and
/// copies can overlap with kernels.
///
/// A clone of a queue is the same queue. Dropping a queue cancels nothing.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn add(x: &u32, total: &mut u32) {
///     *total += *x;
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let (mut x, mut total) = (DeviceArray::zeroed(&q, 2)?, DeviceArray::zeroed(&q, 2)?);
/// q.upload(&[1, 2], &mut x)?;
/// q.fill(&mut total, 10)?;
/// q.launch(2, add(&x, &mut total))?; // It follows both, since it uses their arrays.
/// q.copy(&total, &mut x)?;
/// let mut result = [0; 2];
/// q.download(&x, &mut result)?;
/// assert_eq!(result, [11, 12]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # When errors are reported
///
/// A mistake that shows in the arguments, such as a wrong length, is returned by the call itself,
/// and nothing is submitted. A command can also fail later, while it runs. Its error is then
/// returned by its [`Event`], by whatever reads the data that it wrote, and by
/// [`wait`](Self::wait).
///
/// Each method lists its own errors. Besides those, any call that has to allocate memory or compile
/// a kernel can fail with [`OutOfMemory`](ErrorKind::OutOfMemory), [`Driver`](ErrorKind::Driver) or
/// [`DeviceLost`](ErrorKind::DeviceLost), or with [`Cancelled`](ErrorKind::Cancelled) once the
/// process is exiting.
#[derive(Clone)]
pub struct Queue {
    pub(crate) inner: Arc<usm_runtime::Queue>,
    device: Device,
    pub(crate) manner: Manner,
}

/// Makes a [`Queue`] with options other than the defaults. [`Queue::builder`] returns one.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::builder(&Device::best()?).in_order(true).profiling(true).build()?;
/// let mut a = DeviceArray::zeroed(&q, 1 << 20)?;
/// println!("the fill took {:?}", q.fill(&mut a, 1u8)?.duration()?);
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct QueueBuilder {
    device: Device,
    options: QueueOptions,
}

impl QueueBuilder {
    /// Sets whether uploads and downloads are staged. The default is `true`.
    ///
    /// With staging, several threads move your slice in chunks through pinned memory, which a GPU
    /// can read and write at full speed. Where the host can reach the array itself, they copy it
    /// directly. Without staging, the driver is given your slice, and the call waits until the
    /// driver has finished with it.
    pub fn staging(mut self, staging: bool) -> Self {
        self.options.staging = staging;
        self
    }

    /// Sets whether each command waits for the one that was submitted before it. The default is
    /// `false`, so that only conflicts and events order commands.
    ///
    /// This order does not pass failure on: a command still runs if an unrelated one before it has
    /// failed. Nor does it apply to `to_vec`, `download` and guards, which wait only for the
    /// commands that use their own array.
    pub fn in_order(mut self, in_order: bool) -> Self {
        self.options.in_order = in_order;
        self
    }

    /// Sets whether the device times each command, for [`Event::duration`]. The default is `false`.
    pub fn profiling(mut self, profiling: bool) -> Self {
        self.options.profiling = profiling;
        self
    }

    /// Sets whether consecutive launches over one range may be *fused*, that is, run as one kernel.
    /// The default is `true`.
    ///
    /// Fusion changes no result. A queue with [`profiling`](Self::profiling) never fuses.
    pub fn fusion(mut self, fusion: bool) -> Self {
        self.options.fusion = if fusion { Fusion::On } else { Fusion::Off };
        self
    }

    /// Sets whether [`gemm`](crate::blas::gemm) calls a library, such as cuBLAS, where the device
    /// has one. The default is `true`. With `false`, it always runs `usm`'s own kernel.
    pub fn libraries(mut self, libraries: bool) -> Self {
        self.options.libraries = libraries;
        self
    }

    /// Makes the queue.
    ///
    /// # Errors
    ///
    /// - `DeviceLost` if the device has been lost.
    /// - `InvalidArgument` if `USM_FUSION` or `USM_LIBRARIES` has an unknown value, or if the file
    ///   that `USM_TRACE` names cannot be written.
    pub fn build(self) -> Result<Queue> {
        Ok(Queue {
            inner: usm_runtime::Queue::new(&self.device.inner, self.options)?,
            manner: Manner::of(&self.device),
            device: self.device,
        })
    }
}

/// Has a queue fuse all that it can, and wait for the compiler to do so. It is for tests.
pub fn fusing_eagerly(mut builder: QueueBuilder) -> QueueBuilder {
    builder.options.fusion = Fusion::Eager;
    builder
}

impl Queue {
    /// Makes a queue for `device`, with the default options.
    ///
    /// # Errors
    ///
    /// The same as for [`QueueBuilder::build`].
    pub fn new(device: &Device) -> Result<Self> {
        Self::builder(device).build()
    }

    /// Returns a builder, with which to choose the options of a queue for `device`.
    pub fn builder(device: &Device) -> QueueBuilder {
        QueueBuilder {
            device: device.clone(),
            options: QueueOptions {
                staging: true,
                in_order: false,
                profiling: false,
                fusion: Fusion::On,
                libraries: true,
            },
        }
    }

    /// Returns the device that this queue submits to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Starts to build a [`Command`], which can be given a label, events to wait for, or arrays
    /// that a kernel reaches through pointers.
    pub fn command(&self) -> Command<'_> {
        Command::new(self)
    }

    /// Submits a kernel, which runs once for each work-item of `range`.
    ///
    /// The first launch of a kernel waits for it to be compiled. A later launch may do so too, if
    /// its arguments do not suit the code that was compiled before. For each shape of work-group,
    /// that happens a few times at most.
    ///
    /// ```
    /// use usm::prelude::*;
    ///
    /// #[kernel]
    /// fn number(item: Item, out: &mut usize) {
    ///     *out = item.id()[0];
    /// }
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let mut a = DeviceArray::zeroed(&q, 3)?;
    /// q.launch(3, number(&mut a))?;
    /// assert_eq!(a.to_vec()?, [0, 1, 2]);
    ///
    /// let too_many = q.launch(4, number(&mut a)).unwrap_err();
    /// assert_eq!(too_many.kind(), ErrorKind::InvalidArgument);
    /// # Ok::<(), usm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the range does not suit the kernel or the lengths of its arrays, if
    ///   an array belongs to another device and is not shared, or if the work-group, its memory or
    ///   the arguments exceed a limit of the device. The same kind is returned if the launch would
    ///   [overtake a group](CommandGroup#what-the-closure-may-not-do), or if `USM_OPTIMISE` has an
    ///   unknown value.
    /// - `Unsupported` if the kernel needs something that the device or the kernel language lacks.
    /// - `Compile` if the driver's compiler, or `usm`'s own, fails.
    /// - `OutOfMemory` if there is no room for a reduction's partial results, or for a large
    ///   argument.
    ///
    /// A fault inside the kernel, such as an index out of bounds, is reported
    /// [later](Self#when-errors-are-reported), as `KernelFault`.
    pub fn launch(&self, range: impl LaunchRange, call: Call<'_>) -> Result<Event> {
        self.command().launch(range, call)
    }

    /// Checks a launch and compiles its kernel, without running it. A later launch with such a
    /// range and such arguments then does not wait for the compiler.
    ///
    /// # Errors
    ///
    /// The same as for [`launch`](Self::launch), except that this call is allowed inside the
    /// closure of a group.
    pub fn prepare(&self, range: impl LaunchRange, call: &Call<'_>) -> Result<()> {
        self.inner.prepare(self.geometry(range, call)?, &call.0)
    }

    pub(crate) fn geometry(&self, range: impl LaunchRange, call: &Call<'_>) -> Result<Geometry> {
        range.geometry().map_err(|problem| {
            self.device.inner.refuse_launch(ErrorKind::InvalidArgument, call.0.entry.name, &problem)
        })
    }

    /// Submits a copy from one array to another of the same length. The two can be of any kinds,
    /// and belong to any devices.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the lengths differ, or if the copy would [overtake a
    ///   group](CommandGroup#what-the-closure-may-not-do).
    /// - `OutOfMemory` if the data has to pass through host memory, as it does between two devices,
    ///   and there is no room for it there.
    pub fn copy<T: Data>(
        &self,
        from: &(impl Input<T> + ?Sized),
        to: &mut (impl Output<T> + ?Sized),
    ) -> Result<Event> {
        self.command().copy(from, to)
    }

    /// Submits a copy from a slice to an array of the same length.
    ///
    /// The slice has been read by the time that this returns, so you can change it or drop it at
    /// once. A large upload is sent a few chunks at a time, so the call may wait for earlier
    /// commands that use the array.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the lengths differ, or if the upload would [overtake a
    ///   group](CommandGroup#what-the-closure-may-not-do).
    /// - `OutOfMemory` if there is no host memory to hold the data on its way. If some chunks had
    ///   already been submitted, all of `to` is marked as failed, so that a mixture of old and new
    ///   data is never read.
    pub fn upload<T: Data>(&self, from: &[T], to: &mut (impl Output<T> + ?Sized)) -> Result<Event> {
        self.command().upload(from, to)
    }

    /// Waits for the commands that write an array, and copies it into a slice of the same length.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the lengths differ.
    /// - Any error of [`Array::to_vec`](crate::Array::to_vec).
    pub fn download<T: Data>(&self, from: &(impl Input<T> + ?Sized), to: &mut [T]) -> Result<()> {
        expect_same_length("download", from.len(), to.len())?;
        // SAFETY: the slice is borrowed exclusively and is as long, and any bytes are valid `Data`.
        unsafe { self.command().inner().download(from.operand().view, to.as_mut_ptr().cast()) }
    }

    /// Submits a command that sets every element of an array to `value`.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the fill would [overtake a
    ///   group](CommandGroup#what-the-closure-may-not-do).
    /// - `OutOfMemory` if the driver cannot repeat a value of this size by itself, and there is no
    ///   host memory from which to copy it.
    pub fn fill<T: Data>(&self, to: &mut (impl Output<T> + ?Sized), value: T) -> Result<Event> {
        self.command().fill(to, value)
    }

    /// Starts to move a shared array to this queue's device, ahead of the kernel that needs it. An
    /// array of another kind stays where it is.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the command would [overtake a
    /// group](CommandGroup#what-the-closure-may-not-do).
    pub fn prefetch<T: Data>(&self, array: &(impl Input<T> + ?Sized)) -> Result<Event> {
        self.command().prefetch(array)
    }

    /// Submits a closure, which runs on a thread of the host and is given [its arrays](TaskArrays)
    /// as slices.
    ///
    /// The task is ordered by those arrays, as a kernel would be. It may block, and it may submit
    /// more work. If it panics, the command fails with [`ErrorKind::HostTask`]. If data that it
    /// reads has failed, the closure is dropped without being called.
    ///
    /// ```
    /// use usm::prelude::*;
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let x = SharedArray::from_slice(&q, &[3, 1, 2])?;
    /// let mut sorted = HostArray::zeroed(&q, 3)?;
    /// q.host_task((&x, &mut sorted), |(x, sorted)| {
    ///     sorted.copy_from_slice(x);
    ///     sorted.sort();
    /// })?;
    /// assert_eq!(sorted.to_vec()?, [1, 2, 3]);
    /// # Ok::<(), usm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the task would [overtake a
    /// group](CommandGroup#what-the-closure-may-not-do).
    pub fn host_task<A: TaskArrays>(
        &self,
        arrays: A,
        task: impl for<'t> FnOnce(TaskSlices<'t, A>) + Send + 'static,
    ) -> Result<Event> {
        self.command().host_task(arrays, task)
    }

    /// Submits a closure that may fail. In all else it is like [`host_task`](Self::host_task).
    ///
    /// If the closure returns an error, the command fails with [`ErrorKind::HostTask`]. The message
    /// includes that of the closure's error, and those of its sources.
    ///
    /// # Errors
    ///
    /// The same as for [`host_task`](Self::host_task). The closure's own error is reported
    /// [later](Self#when-errors-are-reported).
    pub fn try_host_task<A: TaskArrays>(
        &self,
        arrays: A,
        task: impl for<'t> FnOnce(
            TaskSlices<'t, A>,
        ) -> Result<(), Box<dyn std::error::Error + Send + Sync>>
        + Send
        + 'static,
    ) -> Result<Event> {
        self.command().try_host_task(arrays, task)
    }

    /// Submits several operations as one command. The closure `list` names them, by calling the
    /// methods of a [`CommandGroup`].
    ///
    /// The operations run in that order. The group starts when all of its arrays are ready. If any
    /// operation fails, everything that the group writes is marked as failed.
    ///
    /// ```
    /// use usm::prelude::*;
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let (mut a, mut b) = (DeviceArray::zeroed(&q, 2)?, DeviceArray::zeroed(&q, 2)?);
    /// let both = q.group(|g| {
    ///     g.fill(&mut a, 7u8)?;
    ///     g.copy(&a, &mut b)
    /// })?;
    /// both.wait()?;
    /// assert_eq!(b.to_vec()?, [7, 7]);
    /// # Ok::<(), usm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// After any error, none of the operations has been submitted.
    ///
    /// - The error that `list` returns.
    /// - `InvalidArgument` if a guard that is still alive conflicts with one of the operations, or
    ///   if this group would [overtake another](CommandGroup#what-the-closure-may-not-do).
    pub fn group(&self, list: impl FnOnce(&mut CommandGroup) -> Result<()>) -> Result<Event> {
        self.command().group(list)
    }

    /// Keeps the operations that the closure `list` names, without running them. The [`Recording`]
    /// can then be submitted any number of times, and has an example.
    ///
    /// # Errors
    ///
    /// The error that `list` returns.
    pub fn record(&self, list: impl FnOnce(&mut CommandGroup) -> Result<()>) -> Result<Recording> {
        Ok(Recording { queue: self.clone(), inner: CommandGroup::new(self).listed_by(list, true)? })
    }

    /// Draws the unfinished commands of this queue, and all that they wait for, in Graphviz's DOT
    /// language. A solid edge passes failure on, and a dashed edge only sets the order.
    ///
    /// Finished commands are not shown. To see a whole computation, submit it behind a closed
    /// [`Gate`](crate::Gate).
    pub fn graphviz(&self) -> String {
        usm_runtime::graphviz(&self.inner)
    }

    /// Waits until every earlier command of this queue has finished, and has released the memory
    /// that it held.
    ///
    /// # Errors
    ///
    /// If commands of this queue have failed, it returns the earliest error that no call has
    /// returned yet. A failure counts once, however many other commands it made fail. Call `wait`
    /// again for the next error.
    ///
    /// It returns `InvalidArgument`, without waiting, in a host task that one of those commands is
    /// or has to follow. It does so too inside the closure of one of this queue's groups or
    /// recordings, once that has listed an operation.
    pub fn wait(&self) -> Result<()> {
        self.inner.wait()
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("device", &self.device).finish_non_exhaustive()
    }
}
