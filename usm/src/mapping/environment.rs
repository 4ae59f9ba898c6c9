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

/// The host data that has a copy on one device, known by its address.
///
/// Mapping a range that lies inside a present one counts a reference to that, and moves nothing
/// unless the clause says [`always`](super::Clause::always). One that overlaps a present range
/// without lying inside it is `InvalidArgument`. Dropping the environment never waits, and copies
/// nothing back.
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
    /// An empty environment for the device of `queue`, to which it submits its copies.
    pub fn new(queue: &Queue) -> Self {
        let (table, blocks, next_block, nothing) = Default::default();
        Self { queue: queue.clone(), table, blocks, next_block, nothing }
    }

    /// The queue that it was made with. Kernels may come from any queue of that device.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// [Enters](Self::enter), runs `body` with [the host data](HostData), and [exits](Self::exit).
    /// It waits once if anything is copied back, and otherwise not at all.
    ///
    /// If `body` fails or panics, or a copy back does, the references end all the same, and the exit
    /// writes nothing on the host.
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

    /// Copies present data in the direction of each clause, which is [`to`](super::to) or
    /// [`from`](super::from), and changes no count. It waits once if anything is copied back.
    ///
    /// Data that is not present is passed over, unless the clause says
    /// [`present`](super::Clause::present).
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
