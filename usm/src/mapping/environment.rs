//! A device's data environment: regions and updates.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

use usm_runtime::Because;

use super::clause::Mode;
use super::clauses::{Item, list, list_back};
use super::table::{SharedTable, not_present};
use super::transfer::{Blocks, Download, Piece, upload};
use super::{Clauses, HostData};
use crate::{DeviceArray, ErrorKind, Queue, Result};

/// The copies that one device has of host data. OpenMP calls this a device data environment.
///
/// Data is known by its address. Mapping a range that lies inside a present one adds a reference to
/// that range, and copies nothing unless the clause says [`always`](super::Clause::always). A range
/// that overlaps a present one without lying inside it is refused, so map a whole before its parts.
///
/// Two environments share nothing. Dropping one never waits, and copies nothing back.
///
/// ```
/// use usm::mapping::{Environment, tofrom};
/// use usm::prelude::*;
///
/// /// It works whether or not its caller has mapped the data.
/// fn clear(env: &mut Environment, data: &mut [u32]) -> usm::Result<Event> {
///     env.region(tofrom(data), |env, data| env.queue().fill(&mut env.get_mut(data)?, 0))
/// }
///
/// let mut env = Environment::new(&Queue::new(&Device::best()?)?);
/// let mut data = [1, 2, 3];
/// env.region(tofrom(&mut data), |env, data| {
///     clear(env, &mut data[1..])?;
///     assert_eq!(*data, [1, 2, 3]); // The inner region has moved nothing.
///     Ok(())
/// })?;
/// assert_eq!(data, [1, 0, 0]);
/// # Ok::<(), usm::Error>(())
/// ```
pub struct Environment {
    pub(super) queue: Queue,
    pub(super) table: SharedTable,
    /// They are apart from the table, since slices borrow them while references are dropped.
    pub(super) blocks: Blocks,
    pub(super) next_block: u64,
    /// The copy of every empty slice.
    pub(super) nothing: OnceLock<DeviceArray<u8>>,
}

impl Environment {
    /// Makes an empty environment for the device of `queue`. It submits its copies to that queue.
    pub fn new(queue: &Queue) -> Self {
        let (table, blocks, next_block, nothing) = Default::default();
        Self { queue: queue.clone(), table, blocks, next_block, nothing }
    }

    /// Returns the queue that the environment was made with. Kernels that use mapped data may come
    /// from any queue of the same device.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Maps the data of `clauses`, runs `body`, and unmaps the data again.
    ///
    /// `body` is given the environment and [the host data](HostData) that the clauses borrow, and
    /// its value is returned. This is [`enter`](Self::enter), then `body`, then
    /// [`exit`](Self::exit) and its wait. So the call waits once if anything is copied back, and
    /// otherwise not at all. [`Environment`] has an example.
    ///
    /// # Errors
    ///
    /// Returns the error of [`enter`](Self::enter), `body`, [`exit`](Self::exit) or
    /// [`Exit::wait`](super::Exit::wait), whichever fails first. The references end all the same,
    /// and the exit writes nothing on the host.
    ///
    /// # Panics
    ///
    /// If `body` panics, the references end, nothing is copied back, and the panic continues.
    pub fn region<C: Clauses, R>(
        &mut self,
        clauses: C,
        body: impl for<'t> FnOnce(&mut Self, HostData<'t, C>) -> Result<R>,
    ) -> Result<R> {
        let mut mapped = self.enter(clauses)?;
        match catch_unwind(AssertUnwindSafe(|| body(self, mapped.host()))) {
            Ok(Ok(value)) => self.exit(mapped)?.wait().map(|()| value),
            failed => {
                drop(mapped);
                self.drop_emptied();
                failed.unwrap_or_else(|panic| resume_unwind(panic))
            }
        }
    }

    /// Copies data that is already mapped, without changing any reference count.
    ///
    /// A [`to`](super::to) clause copies the host's values to the device, and a
    /// [`from`](super::from) clause copies the device's values back. Data that is not present is
    /// skipped. The call waits once if anything is copied back.
    ///
    /// ```
    /// use usm::mapping::{Environment, from, to};
    /// use usm::prelude::*;
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let mut data = vec![1, 2, 3];
    /// Environment::new(&q).region(to(&mut data), |env, data| {
    ///     q.fill(&mut env.get_mut(data)?, 7)?;
    ///     env.update(from(&mut data[..1]))
    /// })?;
    /// assert_eq!(data, [7, 2, 3]);
    /// # Ok::<(), usm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if a clause is `tofrom` or `alloc`, if a range overlaps a present one
    ///   without lying inside it, or if a clause says [`present`](super::Clause::present) and its
    ///   data is not.
    /// - `OutOfMemory` if there is no room for the host memory that the data is packed into on its
    ///   way.
    /// - The cause of the failure, if a command that wrote data for a `from` clause has failed.
    ///   Nothing is then written on the host.
    pub fn update(&mut self, clauses: impl Clauses) -> Result<()> {
        self.drop_emptied();
        let items = list(&clauses);
        if items.iter().any(|item| item.mode.to == item.mode.from) {
            return Err(ErrorKind::InvalidArgument.because(
                "an update goes one way: use `to` or `from`, and not `tofrom` or `alloc`",
            ));
        }
        let outward = self.present_pieces(items, |mode| mode.to)?;
        upload(&self.queue, &mut self.blocks, outward)?;
        let inward = self.present_pieces(list_back(clauses), |mode| mode.from)?;
        Download::submit(&self.queue, &self.blocks, inward)?.finish()
    }

    /// Checks every clause, and returns the present ranges of those that are `wanted`.
    fn present_pieces<B>(
        &self,
        items: Vec<Item<B>>,
        wanted: fn(Mode) -> bool,
    ) -> Result<Vec<Piece<B>>> {
        let (table, mut pieces) = (self.table.lock(), Vec::new());
        for Item { mode, span, bytes, .. } in items {
            match table.find(&span)? {
                Some(entry) if wanted(mode) => pieces.push((entry.place_of(&span), bytes)),
                None if mode.present => return Err(not_present(&span)),
                _ => {}
            }
        }
        Ok(pieces)
    }

    /// Drops the arrays that hold nothing any more. The graph frees each when its uses retire.
    pub(super) fn drop_emptied(&mut self) {
        let emptied = std::mem::take(&mut self.table.lock().emptied);
        emptied.iter().for_each(|block| drop(self.blocks.remove(block)));
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").field("queue", &self.queue).finish_non_exhaustive()
    }
}
