//! Which copy of an array is current for each byte.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::Holder;
use crate::support::RangeMap;

/// Names one copy of an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Home,
    /// The mirror on the device with this id.
    Mirror(u64),
}

/// A copy that is current, or will be when its producer has finished.
#[derive(Clone, PartialEq)]
pub(crate) struct Current<H: Holder> {
    pub(crate) place: Place,
    pub(crate) producer: Option<H>,
}

/// No current copy means that the bytes are zeros which have never been written.
pub(crate) type Copies<H> = SmallVec<[Current<H>; 2]>;

pub(crate) struct Residency<H: Holder>(RangeMap<Copies<H>>);

impl<H: Holder> Residency<H> {
    pub(crate) fn new(bytes: usize) -> Self {
        Self(RangeMap::new(bytes))
    }

    /// The current copies of each part of `range`.
    pub(crate) fn copies(&self, range: &Range<usize>) -> impl Iterator<Item = &Copies<H>> {
        self.0.values(range)
    }

    /// Has `change` decide anew the current copies of each part of `range`.
    pub(crate) fn update(
        &mut self,
        range: &Range<usize>,
        change: impl FnMut(Range<usize>, &mut Copies<H>),
    ) {
        self.0.update(range, change);
    }

    /// The commands that are still writing any copy of `range`.
    pub(crate) fn producers(&self, range: &Range<usize>) -> impl Iterator<Item = &H> {
        self.0.values(range).flatten().flat_map(|copy| &copy.producer)
    }

    /// Makes `place` the only current copy of `range`.
    pub(crate) fn assign(&mut self, range: &Range<usize>, place: Place, producer: Option<&H>) {
        let copy = Current { place, producer: producer.cloned() };
        self.0.update(range, |_, copies| *copies = smallvec![copy.clone()]);
    }

    /// Makes the home current for the parts of `range` that were never written, and returns them.
    /// The caller writes their zeros before it unlocks the array.
    pub(crate) fn claim_blanks(&mut self, range: &Range<usize>) -> Vec<Range<usize>> {
        let mut blanks = Vec::new();
        self.0.update(range, |bytes, copies| {
            if copies.is_empty() {
                blanks.push(bytes);
                copies.push(Current { place: Place::Home, producer: None });
            }
        });
        blanks
    }

    /// Forgets a settled producer.
    pub(crate) fn retire(
        &mut self,
        node: &H,
        is_transfer: bool,
        range: &Range<usize>,
        unwritten: bool,
    ) {
        // A user's failed write is marked in the history. A failed transfer is not, so its copy is
        // dropped, to be tried again; and if there is no other, it stays as the mark.
        let failed_transfer = is_transfer && unwritten;
        self.0.update_runs(range, |_, copies| {
            match copies.iter().position(|copy| copy.producer.as_ref() == Some(node)) {
                // It never wrote the copy that it was bound to, so there is nothing worth moving.
                Some(_) if unwritten && !failed_transfer => copies.clear(),
                Some(index) if !failed_transfer => copies[index].producer = None,
                Some(index) if copies.len() > 1 => drop(copies.remove(index)),
                _ => {}
            }
        });
    }
}
