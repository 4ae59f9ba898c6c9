//! Entering a construct, and the references that it then holds.

use std::fmt;
use std::marker::PhantomData;

use super::clauses::{Item, list};
use super::layout::{Plan, lay_out};
use super::table::{Entry, SharedTable, not_present};
use super::transfer::{Piece, upload};
use super::{Clauses, Environment, HostData};
use crate::{DeviceArray, Result};

/// The data that one call of [`enter`](Environment::enter) has mapped. Pass it to
/// [`exit`](Environment::exit) to end the mapping.
///
/// It keeps the clauses' borrows, so the data cannot be dropped or moved while it is mapped.
/// [`host`](Self::host) lends the data back to you.
///
/// Dropping it ends its references without copying anything back, as
/// [`release`](Environment::release) does. The device's memory is then kept until the environment
/// next maps, unmaps or updates something.
#[must_use = "dropping it unmaps the data, and copies nothing back"]
pub struct Mapped<C> {
    pub(super) clauses: C,
    pub(super) references: References,
    _borrows: Borrows<C>,
}

/// Makes the borrows last until the references end. Otherwise they would end at their last use, and
/// new data could take an address that is still present.
struct Borrows<C>(PhantomData<C>);

impl<C> Drop for Borrows<C> {
    fn drop(&mut self) {}
}

pub(super) struct References {
    pub(super) table: SharedTable,
    /// Sorted by address. Each counts once, however many ranges lie inside it.
    pub(super) entries: Vec<Entry>,
}

impl Drop for References {
    fn drop(&mut self) {
        let mut table = self.table.lock();
        self.entries.iter().for_each(|entry| table.release(entry, 1));
    }
}

impl<C: Clauses> Mapped<C> {
    /// Lends you the data on the host. You can read it, change it, or pass it to a method such as
    /// [`Environment::get`] to reach its copy.
    pub fn host(&mut self) -> HostData<'_, C> {
        self.clauses.lend()
    }
}

impl<C> fmt::Debug for Mapped<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mapped").field("ranges", &self.references.entries.len()).finish()
    }
}

impl Environment {
    /// Maps the data of `clauses` until the result is passed to [`exit`](Self::exit), or is
    /// dropped.
    ///
    /// Each range that is present gets one more reference. Each other range gets memory on the
    /// device, and is copied there if its clause is [`to`](super::to) or [`tofrom`](super::tofrom).
    /// The device gets the values that the host holds during this call, and the call waits for no
    /// command.
    ///
    /// ```
    /// use usm::mapping::{Environment, tofrom};
    /// use usm::prelude::*;
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let (mut env, mut data) = (Environment::new(&q), vec![1u8, 2, 3]);
    /// let mut mapped = env.enter(tofrom(&mut data))?;
    /// q.fill(&mut env.get_mut(&mut mapped.host()[..2])?, 9)?;
    /// let exit = env.exit(mapped)?;
    /// // The host is free to do something else here.
    /// exit.wait()?;
    /// assert_eq!(data, [9, 9, 3]);
    /// # Ok::<(), usm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if a range overlaps a present one without lying inside it, or if a
    ///   clause says [`present`](super::Clause::present) and its data is not.
    /// - `OutOfMemory` if there is no room for the device's copy, or for the host memory that the
    ///   data is packed into on its way.
    ///
    /// After an error, this call has mapped nothing.
    #[expect(clippy::missing_panics_doc, reason = "`lay_out` covers every absent item")]
    pub fn enter<C: Clauses>(&mut self, clauses: C) -> Result<Mapped<C>> {
        self.drop_emptied();
        let (mut entries, mut pieces, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        let (items, mut table) = (list(&clauses), self.table.lock());
        for item in items {
            let Item { mode, span, bytes, .. } = &item;
            match table.find(span)? {
                Some(entry) => {
                    pieces.extend((mode.to && mode.always).then(|| (entry.place_of(span), *bytes)));
                    entries.push(entry.clone());
                }
                None if mode.present => return Err(not_present(span)),
                None => absent.push(item),
            }
        }
        // They are counted under the same lock, since another thread may be dropping a reference.
        entries.sort_unstable_by_key(|entry| entry.span.start);
        entries.dedup_by_key(|entry| entry.span.start);
        entries.iter().for_each(|entry| table.retain(entry));
        drop(table);
        let mut references = References { table: self.table.clone(), entries };

        let first_block = self.next_block;
        let (plans, mut new) = lay_out(&absent, first_block);
        pieces.extend(absent.iter().filter(|item| item.mode.to).map(|item| {
            let entry = Entry::around(&new, &item.span).expect("every item has been laid out");
            (entry.place_of(&item.span), item.bytes)
        }));
        if let Err(cause) = self.allocate_and_upload(&plans, pieces) {
            (first_block..self.next_block).for_each(|block| drop(self.blocks.remove(&block)));
            return Err(cause);
        }

        let mut table = self.table.lock();
        new.iter().for_each(|entry| table.retain(entry));
        drop(table);
        references.entries.append(&mut new);
        references.entries.sort_by_key(|entry| entry.span.start);
        Ok(Mapped { clauses, references, _borrows: Borrows(PhantomData) })
    }

    fn allocate_and_upload(&mut self, plans: &[Plan], pieces: Vec<Piece<&[u8]>>) -> Result<()> {
        for plan in plans {
            let block = DeviceArray::zeroed_aligned(&self.queue, plan.bytes, plan.alignment)?;
            self.blocks.insert(self.next_block, block);
            self.next_block += 1;
        }
        upload(&self.queue, &mut self.blocks, pieces)
    }
}
