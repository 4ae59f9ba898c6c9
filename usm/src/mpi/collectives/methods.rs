//! The collectives of [`World`].

use super::reducer::Reducer;
use super::signature::{Operation, Signature};
use crate::mpi::World;
use crate::{Combine, Command, Data, Event, HostArray, Input, Number, Output, Result};

/// # Collectives
///
/// Every rank calls the same collectives in the same order, with the same root, type, length and
/// [`Combine`]. Each returns without waiting, and is ordered by its arrays as a copy is. `command` is
/// a `&Queue`, or a [`Command`] with events or a label.
///
/// If the ranks disagree, it fails on all with [`ErrorKind::Communication`](crate::ErrorKind). If one
/// rank's input has failed, or its command is cancelled, or its call returns an error, the others
/// fail so too, and quote that cause. Later collectives are not affected.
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
impl World {
    /// A command that completes once every rank has submitted its own, and the events of all those
    /// have completed. It uses no array, so it holds back only what waits for its event, or follows
    /// it in an in-order queue.
    pub fn barrier<'a>(&self, command: impl Into<Command<'a>>) -> Result<Event> {
        let signature = Signature::new::<u8>(Operation::Barrier, 0);
        self.take_part(
            command.into(),
            signature,
            None::<&HostArray<u8>>,
            None::<&mut HostArray<u8>>,
        )
    }

    /// Copies the root's `array` over that of every other rank.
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

    /// As [`all_reduce`](Self::all_reduce), into the root's `output` alone. That of any other rank
    /// is not used, and may be empty.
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

    /// Combines the inputs of all ranks, element by element, into every rank's `output`.
    ///
    /// Integers wrap, and `Min` and `Max` pass over a NaN. MPI chooses the order in which floats are
    /// added or multiplied. `And`, `Or` and `Xor` of floats are `Unsupported`.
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

    /// As [`all_gather`](Self::all_gather), into the root's `output` alone. That of any other rank
    /// is not used, and may be empty.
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

    /// Joins the inputs of all ranks, in the order of the ranks, in every rank's `output`. That is
    /// [`size`](Self::size) times as long as `input`.
    pub fn all_gather<'a, T: Data>(
        &self,
        command: impl Into<Command<'a>>,
        input: &(impl Input<T> + ?Sized),
        output: &mut (impl Output<T> + ?Sized),
    ) -> Result<Event> {
        let signature = Signature::new::<T>(Operation::AllGather, input.len());
        self.take_part(command.into(), signature, Some(input), Some(output))
    }

    /// Cuts the root's `input` into an equal share for each rank, and copies share `r` into the
    /// `output` of rank `r`. The `input` of any other rank is not used, and may be empty.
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

    /// Cuts both arrays into an equal share for each rank. Share `j` of the `input` of rank `i` becomes
    /// share `i` of the `output` of rank `j`.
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
