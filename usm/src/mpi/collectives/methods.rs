//! The collectives of [`World`].

use super::reducer::Reducer;
use super::signature::{Operation, Signature};
use crate::mpi::World;
use crate::{Combine, Command, Data, Event, HostArray, Input, Number, Output, Result};

/// # Collectives
///
/// A collective is an operation that all ranks take part in. Every rank has to call the same
/// collectives in the same order, with the same root, type, length and [`Combine`]. The *root* is
/// the rank that a collective's data comes from or goes to.
///
/// Each call returns without waiting, and its command is ordered by its arrays as a copy is.
/// `command` is a `&Queue`, or a [`Command`] with events or a label.
///
/// ```no_run
/// use usm::mpi::World;
/// use usm::prelude::*;
///
/// let world = World::initialize()?;
/// let q = Queue::new(&world.device()?)?;
/// let mine = DeviceArray::from_slice(&q, &[1, world.rank()])?;
/// let mut totals = DeviceArray::zeroed(&q, 2)?;
/// world.all_reduce(&q, &mine, &mut totals, Combine::Add)?;
/// assert_eq!(totals.to_vec()?, [world.size(), (0..world.size()).sum()]);
/// world.finalize()?;
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors of collectives
///
/// Each method lists the errors of its own arguments. Besides those, a call returns:
///
/// - `InvalidArgument` if the command declares an array with `reads` or `writes`, or if the call is
///   inside the closure of the queue's `group` or `record`.
/// - `Unsupported` if an array of any rank would have more than 2³¹ − 2 bytes.
/// - `OutOfMemory` if there is no room for the data in host memory.
///
/// A collective fails on all ranks or on none. If one rank's call returns an error, or its input
/// has failed, or its command is cancelled, the commands of the other ranks fail with
/// [`Communication`](crate::ErrorKind::Communication), and quote that cause. If the ranks'
/// arguments disagree, all fail with `Communication`.
///
/// Later collectives are not affected. A call that returns an error still counts as that rank's
/// part, so do not repeat it on that rank alone.
impl World {
    /// Submits a command that completes once every rank's barrier is ready to run.
    ///
    /// A barrier is ready when it has been submitted and the events that it was given have
    /// completed. It uses no array, so it holds back only what waits for its event, or follows it
    /// in an in-order queue.
    ///
    /// # Errors
    ///
    /// Fails only with [the errors that every collective has](World#errors-of-collectives).
    pub fn barrier<'a>(&self, command: impl Into<Command<'a>>) -> Result<Event> {
        let signature = Signature::new::<u8>(Operation::Barrier, 0);
        self.take_part(
            command.into(),
            signature,
            None::<&HostArray<u8>>,
            None::<&mut HostArray<u8>>,
        )
    }

    /// Copies the `array` of the rank `root` over the `array` of every other rank.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if there is no rank `root`.
    /// [The errors that every collective has](World#errors-of-collectives) apply too.
    pub fn broadcast<'a, T: Data>(
        &self,
        command: impl Into<Command<'a>>,
        array: &mut (impl Output<T> + ?Sized),
        root: usize,
    ) -> Result<Event> {
        let signature = Signature::new::<T>(Operation::Broadcast(root), array.len());
        let (input, output) =
            if self.rank() == root { (Some(&*array), None) } else { (None, Some(array)) };
        self.take_part(command.into(), signature, input, output)
    }

    /// Combines the inputs of all ranks as [`all_reduce`](Self::all_reduce) does, but gives the
    /// result only to the rank `root`.
    ///
    /// The `output` of any other rank is not used, and may be empty.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if there is no rank `root`, or if the root's `output` is not as
    /// long as its `input`. Returns `Unsupported` for `And`, `Or` or `Xor` of floats.
    /// [The errors that every collective has](World#errors-of-collectives) apply too.
    pub fn reduce<'a, T: Number>(
        &self,
        command: impl Into<Command<'a>>,
        input: &(impl Input<T> + ?Sized),
        output: &mut (impl Output<T> + ?Sized),
        how: Combine,
        root: usize,
    ) -> Result<Event> {
        let operation = Operation::Reduce(root, Reducer::new::<T>(how));
        let (signature, output) =
            (Signature::new::<T>(operation, input.len()), self.if_root(root, output));
        self.take_part(command.into(), signature, Some(input), output)
    }

    /// Combines the inputs of all ranks, element by element, and gives every rank the result in its
    /// `output`.
    ///
    /// Integers wrap on overflow, and `Min` and `Max` ignore a NaN. MPI chooses the order in which
    /// floats are added or multiplied.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if `input` and `output` differ in length, and `Unsupported` for
    /// `And`, `Or` or `Xor` of floats.
    /// [The errors that every collective has](World#errors-of-collectives) apply too.
    pub fn all_reduce<'a, T: Number>(
        &self,
        command: impl Into<Command<'a>>,
        input: &(impl Input<T> + ?Sized),
        output: &mut (impl Output<T> + ?Sized),
        how: Combine,
    ) -> Result<Event> {
        let signature =
            Signature::new::<T>(Operation::AllReduce(Reducer::new::<T>(how)), input.len());
        self.take_part(command.into(), signature, Some(input), Some(output))
    }

    /// Joins the inputs of all ranks as [`all_gather`](Self::all_gather) does, but gives the result
    /// only to the rank `root`.
    ///
    /// The `output` of any other rank is not used, and may be empty.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if there is no rank `root`, or if the root's `output` is not
    /// [`size`](Self::size) times as long as its `input`.
    /// [The errors that every collective has](World#errors-of-collectives) apply too.
    pub fn gather<'a, T: Data>(
        &self,
        command: impl Into<Command<'a>>,
        input: &(impl Input<T> + ?Sized),
        output: &mut (impl Output<T> + ?Sized),
        root: usize,
    ) -> Result<Event> {
        let signature = Signature::new::<T>(Operation::Gather(root), input.len());
        self.take_part(command.into(), signature, Some(input), self.if_root(root, output))
    }

    /// Joins the inputs of all ranks, in the order of the ranks, and gives every rank the result in
    /// its `output`.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` unless `output` is [`size`](Self::size) times as long as `input`.
    /// [The errors that every collective has](World#errors-of-collectives) apply too.
    pub fn all_gather<'a, T: Data>(
        &self,
        command: impl Into<Command<'a>>,
        input: &(impl Input<T> + ?Sized),
        output: &mut (impl Output<T> + ?Sized),
    ) -> Result<Event> {
        let signature = Signature::new::<T>(Operation::AllGather, input.len());
        self.take_part(command.into(), signature, Some(input), Some(output))
    }

    /// Cuts the `input` of the rank `root` into an equal share for each rank, and copies share `r`
    /// into the `output` of rank `r`.
    ///
    /// The `input` of any other rank is not used, and may be empty.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if there is no rank `root`, or if the root's `input` is not
    /// [`size`](Self::size) times as long as its `output`.
    /// [The errors that every collective has](World#errors-of-collectives) apply too.
    pub fn scatter<'a, T: Data>(
        &self,
        command: impl Into<Command<'a>>,
        input: &(impl Input<T> + ?Sized),
        output: &mut (impl Output<T> + ?Sized),
        root: usize,
    ) -> Result<Event> {
        let signature = Signature::new::<T>(Operation::Scatter(root), output.len());
        self.take_part(command.into(), signature, self.if_root(root, input), Some(output))
    }

    /// Sends each rank a different part of `input`, and receives a part of `output` from each rank.
    ///
    /// Both arrays are cut into an equal share for each rank. Share `j` of the `input` of rank `i`
    /// becomes share `i` of the `output` of rank `j`.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` unless `input` and `output` have the same length, which is a
    /// multiple of [`size`](Self::size).
    /// [The errors that every collective has](World#errors-of-collectives) apply too.
    pub fn all_to_all<'a, T: Data>(
        &self,
        command: impl Into<Command<'a>>,
        input: &(impl Input<T> + ?Sized),
        output: &mut (impl Output<T> + ?Sized),
    ) -> Result<Event> {
        let signature = Signature::new::<T>(Operation::AllToAll, input.len().div_ceil(self.size()));
        self.take_part(command.into(), signature, Some(input), Some(output))
    }

    fn if_root<A>(&self, root: usize, array: A) -> Option<A> {
        (self.rank() == root).then_some(array)
    }
}
