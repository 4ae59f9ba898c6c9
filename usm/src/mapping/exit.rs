//! Leaving a construct.

use std::fmt;

use usm_runtime::Because;

use super::clauses::{Item, list_back};
use super::enter::References;
use super::table::{Entry, describe};
use super::transfer::{Download, Piece};
use super::{Clauses, Environment, Mapped};
use crate::{ErrorKind, Result};

/// The copies back of one [`exit`](Environment::exit), on their way. It borrows the host data that
/// they are for, and only [`wait`](Self::wait) writes that. Dropping it never waits, and discards
/// them.
#[must_use = "the host's data is written only by `wait`"]
pub struct Exit<'a>(Download<'a>);

impl Exit<'_> {
    /// Waits for the copies, if there are any, and writes the host's data. If one has failed, or a
    /// command that wrote what it read, this returns the cause and writes nothing.
    pub fn wait(self) -> Result<()> {
        self.0.finish()
    }

    /// Whether the copies have ended, well or not. It does not wait.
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
    /// Ends the references of `mapped`, and submits the copies back that its clauses ask for. Device
    /// memory that nothing refers to is dropped, and freed when its commands retire. It does not
    /// wait, and the references end even if it fails.
    pub fn exit<'a, C: Clauses + 'a>(&mut self, mapped: Mapped<C>) -> Result<Exit<'a>> {
        let Mapped { clauses, references, .. } = mapped;
        let pieces = self.end(references, |references| references.copies_back(list_back(clauses)));
        let download =
            pieces.and_then(|pieces| Download::submit(&self.queue, &self.blocks, pieces));
        self.drop_emptied();
        download.map(Exit)
    }

    /// As [`exit`](Self::exit), but it copies nothing back, whatever the clauses say.
    pub fn release<C>(&mut self, mapped: Mapped<C>) -> Result<()> {
        let ended = self.end(mapped.references, |_| Ok(()));
        self.drop_emptied();
        ended
    }

    /// As [`release`](Self::release), but it ends every other reference to the same ranges too. The
    /// exits of those then do nothing for them.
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
