//! Where an algorithm's operations go: to a queue, or into a group that is being listed.

use std::ops::Deref;

use crate::{CommandGroup, Event, Queue, Result};

/// The first argument of an algorithm, which says where its operations go.
///
/// Given a [`Queue`], the algorithm is submitted as one command. Given the [`CommandGroup`] of a
/// group or a recording, it becomes a part of that. The trait is sealed.
///
/// ```
/// use usm::algorithms::{sort, sum};
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[3, 1, 2])?;
/// let mut smallest_two = None;
/// let step = q.record(|g| {
///     sort(g, &mut a)?;
///     smallest_two = Some(sum(g, &a.slice(..2))?);
///     Ok(())
/// })?;
/// step.replay()?;
/// assert_eq!(smallest_two.unwrap().get()?, 3);
/// # Ok::<(), usm::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a queue nor a group",
    note = "pass `&queue`, or the argument of the closure of `group` or `record`"
)]
pub trait QueueOrGroup: sealed::Sealed {
    /// What an algorithm returns if it computes no value. For a queue, that is an [`Event`]. For a
    /// group it is `()`, since only the whole group has an event.
    type Submitted;

    #[doc(hidden)]
    fn __queue(&self) -> &Queue;

    /// Takes over the operations of an algorithm with this name.
    #[doc(hidden)]
    fn __accept(&self, operations: CommandGroup, name: &'static str) -> Result<Self::Submitted>;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for crate::Queue {}
    impl Sealed for crate::CommandGroup {}
    impl<P: std::ops::Deref<Target: Sealed>> Sealed for P {}
}

impl QueueOrGroup for Queue {
    type Submitted = Event;

    fn __queue(&self) -> &Queue {
        self
    }

    fn __accept(&self, operations: CommandGroup, name: &'static str) -> Result<Event> {
        self.command().inner().algorithm(operations.inner.into_inner(), name).map(Event)
    }
}

impl QueueOrGroup for CommandGroup {
    type Submitted = ();

    fn __queue(&self) -> &Queue {
        &self.queue
    }

    fn __accept(&self, operations: CommandGroup, _: &'static str) -> Result<()> {
        self.inner.lock().append(operations.inner.into_inner());
        Ok(())
    }
}

/// A reference or a smart pointer to a queue or a group works as the queue or the group does.
#[diagnostic::do_not_recommend]
impl<P: Deref<Target: QueueOrGroup>> QueueOrGroup for P {
    type Submitted = <P::Target as QueueOrGroup>::Submitted;

    fn __queue(&self) -> &Queue {
        (**self).__queue()
    }

    fn __accept(&self, operations: CommandGroup, name: &'static str) -> Result<Self::Submitted> {
        (**self).__accept(operations, name)
    }
}

/// Gives `on` all the operations that `list` lists, or none if that fails. On a queue they are one
/// command with this name, so that no replay on another thread can change an array between them.
pub(crate) fn submit<Q: QueueOrGroup, R>(
    on: &Q,
    name: &'static str,
    list: impl FnOnce(&mut CommandGroup) -> Result<R>,
) -> Result<(Q::Submitted, R)> {
    let mut group = CommandGroup::new(on.__queue());
    let result = list(&mut group)?;
    Ok((on.__accept(group, name)?, result))
}
