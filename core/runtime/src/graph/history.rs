//! Who last used each byte of an array: the source of all order, and of inherited failure.

use std::ops::Range;

use super::readers::Readers;
use super::{Access, Edges, NodeRef};
use crate::support::RangeMap;

/// A command, and its time on the array's clock.
type Write<C> = (NodeRef<C>, u64);

/// The uses of one array, in the order of submission, wherever its data happens to be.
pub(crate) struct History<C> {
    /// The last write of each byte. If it fails it stays here, and that is the mark of failure.
    writes: RangeMap<Option<Write<C>>>,
    readers: Readers<C>,
    /// How many uses there have been.
    clock: u64,
}

impl<C> History<C> {
    pub(crate) fn new(bytes: usize) -> Self {
        Self { writes: RangeMap::new(bytes), readers: Readers::new(bytes), clock: 0 }
    }

    /// Adds to `edges` what such a use would have to wait for.
    pub(crate) fn conflicts(&self, range: &Range<usize>, access: Access, edges: &mut Edges<C>) {
        let mut oldest = u64::MAX;
        for write in self.writes.values(range) {
            write.iter().for_each(|(node, _)| edges.add(node, access.inherits_failure()));
            oldest = oldest.min(write.as_ref().map_or(0, |(_, time)| *time));
        }
        if access.writes() && !range.is_empty() {
            // A reader that came before all of those writes is followed through one of them.
            self.readers.since(range, oldest, |reader| edges.add(reader, false));
        }
    }

    /// Records a use, and adds to `edges` what it has to wait for.
    ///
    /// The uses of one command never conflict with each other.
    pub(crate) fn record(
        &mut self,
        node: &NodeRef<C>,
        range: &Range<usize>,
        access: Access,
        edges: &mut Edges<C>,
    ) {
        self.conflicts(range, access, edges);
        self.clock += 1;
        if access.writes() {
            let time = self.clock;
            self.writes.update(range, |_, last| *last = Some((node.clone(), time)));
            self.readers.forget_inside(range);
        } else {
            self.readers.insert(range, self.clock, node);
        }
    }

    /// Forgets the failures in a range whose uses are all finished.
    pub(crate) fn clear(&mut self, range: &Range<usize>) {
        self.writes.update(range, |_, last| *last = None);
    }

    /// Forgets a settled command's use, unless it is a failed write.
    pub(crate) fn retire(&mut self, node: &NodeRef<C>, range: &Range<usize>, access: Access) {
        if !access.writes() {
            self.readers.note_finished(range);
        } else if node.failure().is_none() {
            self.writes.update_runs(range, |_, last| drop(last.take_if(|(last, _)| last == node)));
        }
    }
}
