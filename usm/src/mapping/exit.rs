//! Leaving a construct.

use std::fmt;

use usm_runtime::Because;

use super::clauses::{Item, list_back};
use super::enter::References;
use super::table::{Entry, describe};
use super::transfer::{Download, Piece};
use super::{Clauses, Environment, Mapped};
use crate::{ErrorKind, Result};

/// The copies back to the host that one call of [`exit`](Environment::exit) has submitted.
///
/// It borrows the host data that they are for, and only [`wait`](Self::wait) writes that data.
/// Dropping it never waits, and discards the copies.
#[must_use = "the host's data is written only by `wait`"]
pub struct Exit<'a>(Download<'a>);

impl Exit<'_> {
    /// Waits for the copies, if there are any, and writes their values into the host's data.
    ///
    /// # Errors
    ///
    /// If a copy has failed, or a command that wrote the device's data has, this returns the cause,
    /// such as a `KernelFault`. Nothing is then written on the host.
    pub fn wait(self) -> Result<()> {
        self.0.finish()
    }

    /// Says whether the copies have ended, successfully or not. It does not wait.
    pub fn is_complete(&self) -> bool {
        self.0.is_complete()
    }
}

impl fmt::Debug for Exit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exit").field("complete", &self.is_complete()).finish()
    }
}

impl Environment {
    /// Ends a mapping, and submits the copies back that its clauses ask for. It does not wait: call
    /// [`Exit::wait`] to get the values.
    ///
    /// Each range loses a reference. A `from` or `tofrom` clause copies its data back if that was
    /// the last reference, or if it says [`always`](super::Clause::always). Device memory with no
    /// reference left is freed once the commands that use it have finished. [`enter`](Self::enter)
    /// has an example.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if `mapped` comes from another environment, or if the data that is to be
    ///   copied back has a vector that was added, grown or replaced while it was mapped.
    /// - `OutOfMemory` if there is no room for the host memory that the data is packed into on its
    ///   way.
    ///
    /// The references end even if the call fails.
    pub fn exit<'a, C: Clauses + 'a>(&mut self, mapped: Mapped<C>) -> Result<Exit<'a>> {
        let Mapped { clauses, references, .. } = mapped;
        let pieces = self.end(references, |references| references.copies_back(list_back(clauses)));
        let download =
            pieces.and_then(|pieces| Download::submit(&self.queue, &self.blocks, pieces));
        self.drop_emptied();
        download.map(Exit)
    }

    /// Ends a mapping as [`exit`](Self::exit) does, but copies nothing back, whatever its clauses
    /// say.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if `mapped` comes from another environment. Its references there
    /// end all the same.
    pub fn release<C>(&mut self, mapped: Mapped<C>) -> Result<()> {
        let ended = self.end(mapped.references, |_| Ok(()));
        self.drop_emptied();
        ended
    }

    /// Removes the ranges of `mapped` from the device, however many references they have, and
    /// copies nothing back.
    ///
    /// The exits of their other references then do nothing for those ranges.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if `mapped` comes from another environment. Only its own
    /// references there end.
    pub fn delete<C>(&mut self, mapped: Mapped<C>) -> Result<()> {
        let ended = self.end(mapped.references, |References { table, entries }| {
            let mut table = table.lock();
            entries.drain(..).for_each(|entry| table.release(&entry, usize::MAX));
            Ok(())
        });
        self.drop_emptied();
        ended
    }

    /// Ends references, after `last_use` if they are this environment's.
    fn end<R>(
        &self,
        mut references: References,
        last_use: impl FnOnce(&mut References) -> Result<R>,
    ) -> Result<R> {
        if !references.table.is(&self.table) {
            return Err(ErrorKind::InvalidArgument
                .because("the data was mapped in another environment; unmap it through that one"));
        }
        last_use(&mut references)
    }
}

impl References {
    /// Those of the items that have to be copied as these references end.
    fn copies_back<B>(&self, items: Vec<Item<B>>) -> Result<Vec<Piece<B>>> {
        let (table, mut pieces) = (self.table.lock(), Vec::new());
        for Item { mode, span, bytes, .. } in items {
            let entry = Entry::around(&self.entries, &span).ok_or_else(|| {
                ErrorKind::InvalidArgument.because(format!(
                    "cannot copy back the {}, which were not part of the data when it was mapped; \
                     do not add, grow or replace a vector while it is mapped",
                    describe(&span)
                ))
            })?;
            match table.count(entry) {
                0 => {}
                2.. if !mode.always => {}
                _ => pieces.push((entry.place_of(&span), bytes)),
            }
        }
        Ok(pieces)
    }
}
