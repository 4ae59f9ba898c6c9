//! Which host addresses are present, where, and with how many references.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use usm_runtime::Because;

use crate::{Error, ErrorKind, Result};

/// Host addresses. They are never followed.
pub(super) type Span = Range<usize>;

pub(super) fn span_of(bytes: &[u8]) -> Span {
    bytes.as_ptr().addr()..bytes.as_ptr().addr() + bytes.len()
}

/// A byte of one of an environment's device arrays. No two arrays ever have the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) block: u64,
    pub(super) offset: usize,
}

impl Place {
    pub(super) fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// A mapped range, and where its first byte is on the device.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) span: Span,
    pub(super) place: Place,
}

impl Entry {
    pub(super) fn place_of(&self, part: &Span) -> Place {
        self.place.plus(part.start - self.span.start)
    }

    /// The one of `entries`, which are sorted and disjoint, that `part` lies inside.
    pub(super) fn around<'a>(entries: &'a [Self], part: &Span) -> Option<&'a Self> {
        let first = entries.get(entries.partition_point(|entry| entry.span.end <= part.start))?;
        (first.span.start <= part.start && part.end <= first.span.end).then_some(first)
    }
}

/// Entries are disjoint, both on the host and on the device.
#[derive(Default)]
pub(super) struct Table {
    /// Each by its first address, with its reference count.
    entries: BTreeMap<usize, (Entry, usize)>,
    /// How many entries each block has. A block with none is absent.
    population: HashMap<u64, usize>,
    /// The blocks that have lost their last entry, for the environment to drop.
    pub(super) emptied: Vec<u64>,
}

impl Table {
    /// The entry that a span lies inside. It is an error if the span only overlaps one.
    pub(super) fn find(&self, span: &Span) -> Result<Option<&Entry>> {
        let last = self.entries.range(..span.end).next_back().map(|(_, (entry, _))| entry);
        match last.filter(|entry| span.start < entry.span.end) {
            Some(Entry { span: known, .. }) if span.start < known.start || known.end < span.end => {
                Err(ErrorKind::InvalidArgument.because(format!(
                    "the {} overlap the {} that are mapped, without lying inside them; map the \
                     whole before its parts",
                    describe(span),
                    describe(known)
                )))
            }
            found => Ok(found),
        }
    }

    /// The reference count of an entry, which is zero once it has been removed.
    pub(super) fn count(&self, entry: &Entry) -> usize {
        let known = self.entries.get(&entry.span.start);
        known.filter(|(known, _)| known.place == entry.place).map_or(0, |(_, count)| *count)
    }

    /// Counts a reference to an entry that is in the table, or overlaps nothing there.
    pub(super) fn retain(&mut self, entry: &Entry) {
        let (_, count) = self.entries.entry(entry.span.start).or_insert_with(|| {
            *self.population.entry(entry.place.block).or_default() += 1;
            (entry.clone(), 0)
        });
        *count += 1;
    }

    /// Ends up to `references` to an entry, and removes it with its last.
    pub(super) fn release(&mut self, entry: &Entry, references: usize) {
        let known = self.entries.get_mut(&entry.span.start);
        let Some((_, count)) = known.filter(|(known, _)| known.place == entry.place) else {
            return;
        };
        *count = count.saturating_sub(references);
        if *count == 0 {
            self.entries.remove(&entry.span.start);
            let population = self.population.entry(entry.place.block).or_default();
            *population -= 1;
            if *population == 0 {
                self.population.remove(&entry.place.block);
                self.emptied.push(entry.place.block);
            }
        }
    }
}

/// The table of an environment, which its references share so that dropping one can end it. No
/// command is submitted under its lock, and none of the user's code runs there.
#[derive(Clone, Default)]
pub(super) struct SharedTable(Arc<Mutex<Table>>);

impl SharedTable {
    pub(super) fn lock(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

pub(super) fn describe(span: &Span) -> String {
    format!("{} bytes at {:#x}", span.len(), span.start)
}

pub(super) fn not_present(span: &Span) -> Error {
    ErrorKind::InvalidArgument.because(format!(
        "the {} are not present on the device: they were never mapped in this environment, or \
         have been unmapped, or their vector has been reallocated since",
        describe(span)
    ))
}
