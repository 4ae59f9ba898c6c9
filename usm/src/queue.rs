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

/// Submits commands to one device.
///
/// A command runs after the earlier ones that it conflicts with, on any queue: those that write
/// what it uses, or use what it writes. Independent commands run in any order, and copies overlap
/// with kernels. Clones are the same queue, and dropping it cancels nothing.
///
/// A call returns an error, and submits nothing, if its arguments cannot be right. A command that
/// fails later passes its cause to its [`Event`], to whatever reads what it wrote, and to
/// [`wait`](Self::wait).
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
#[derive(Clone)]
pub struct Queue {
    pub(crate) inner: Arc<usm_runtime::Queue>,
    device: Device,
    pub(crate) manner: Manner,
}

/// The options of a [`Queue`].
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
    /// Whether uploads and downloads are staged, which is the default: several threads move the
    /// slice through pinned chunks, or copy it directly where the host can reach the array.
    /// Without staging, the driver is given the slice itself, and the call waits for it.
    pub fn staging(mut self, staging: bool) -> Self {
        self.options.staging = staging;
        self
    }

    /// Whether each command waits for the one before it. By default, only conflicts and events
    /// order commands. The order passes on no failure, and `to_vec`, `download` and guards do not
    /// take part in it.
    pub fn in_order(mut self, in_order: bool) -> Self {
        self.options.in_order = in_order;
        self
    }

    /// Whether the device times each command, for [`Event::duration`]. It is off by default.
    pub fn profiling(mut self, profiling: bool) -> Self {
        self.options.profiling = profiling;
        self
    }

    /// Whether consecutive launches over one range may run as one kernel, which is the default. That
    /// changes no result. A queue with profiling never fuses.
    pub fn fusion(mut self, fusion: bool) -> Self {
        self.options.fusion = if fusion { Fusion::On } else { Fusion::Off };
        self
    }

    /// Whether [`gemm`](crate::blas::gemm) uses a library where the device has one, which is the
    /// default. Otherwise it always runs `usm`'s own kernel.
    pub fn libraries(mut self, libraries: bool) -> Self {
        self.options.libraries = libraries;
        self
    }

    /// Makes the queue. It fails if the device is lost, or `USM_TRACE` cannot be written.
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
    /// A queue with the default options.
    pub fn new(device: &Device) -> Result<Self> {
        Self::builder(device).build()
    }

    /// Starts to choose the options of a queue.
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

    /// The device that it submits to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Starts a command that has more to say than its operation.
    pub fn command(&self) -> Command<'_> {
        Command::new(self)
    }

    /// Runs a kernel once for each work-item of `range`. Its first launch compiles it. So may a
    /// later one, a few times at most, to fit the kernel to its arguments.
    pub fn launch(&self, range: impl LaunchRange, call: Call<'_>) -> Result<Event> {
        self.command().launch(range, call)
    }

    /// Checks a launch and compiles its kernel, without running it, so that the first launch of
    /// that form takes no longer than the rest.
    pub fn prepare(&self, range: impl LaunchRange, call: &Call<'_>) -> Result<()> {
        self.inner.prepare(self.geometry(range, call)?, &call.0)
    }

    pub(crate) fn geometry(&self, range: impl LaunchRange, call: &Call<'_>) -> Result<Geometry> {
        range.geometry().map_err(|problem| {
            self.device.inner.refuse_launch(ErrorKind::InvalidArgument, call.0.entry.name, &problem)
        })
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

    /// Runs a closure on a thread of the host, as a command, with [its arrays](TaskArrays) as slices.
    ///
    /// A panic fails the command with [`ErrorKind::HostTask`]. If what it reads has failed, the
    /// closure is dropped and never runs. It may block, and submit more work.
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
    pub fn host_task<A: TaskArrays>(
        &self,
        arrays: A,
        task: impl for<'t> FnOnce(TaskSlices<'t, A>) + Send + 'static,
    ) -> Result<Event> {
        self.command().host_task(arrays, task)
    }

    /// As [`host_task`](Self::host_task), for a closure that may fail. The message of its error,
    /// and of that error's sources, becomes the command's.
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

    /// Submits the operations that `list` lists as one command, or nothing if it returns an error.
    ///
    /// They run in order. The group starts when all that it uses is ready, and if any part of it
    /// fails, so does all that it writes.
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
    pub fn group(&self, list: impl FnOnce(&mut CommandGroup) -> Result<()>) -> Result<Event> {
        self.command().group(list)
    }

    /// Keeps the operations that `list` lists, without running them: see [`Recording`].
    pub fn record(&self, list: impl FnOnce(&mut CommandGroup) -> Result<()>) -> Result<Recording> {
        Ok(Recording { queue: self.clone(), inner: CommandGroup::new(self).listed_by(list, true)? })
    }

    /// The unfinished commands of this queue, and all that they wait for, in Graphviz's DOT
    /// language. A solid edge passes failure on, and a dashed one only orders.
    ///
    /// Finished commands are forgotten. To see a whole computation, submit it behind a
    /// [`Gate`](crate::Gate).
    pub fn graphviz(&self) -> String {
        usm_runtime::graphviz(&self.inner)
    }

    /// Waits until every earlier command of this queue has retired, and released what it held.
    ///
    /// It returns the first cause of failure that no call has returned yet. A failure, and all the
    /// commands that it made fail, count as one. In a host task of this queue, which would be
    /// waiting for itself, it is `InvalidArgument`.
    pub fn wait(&self) -> Result<()> {
        self.inner.wait()
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("device", &self.device).finish_non_exhaustive()
    }
}
