//! Who last used each byte of an array: the source of all order, and of inherited failure.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Access, Edges, NodeRef, RangeMap};

/// Commands that may be unfinished. Finished ones are swept out in amortised constant time.
#[derive(Clone, Default)]
pub(crate) struct NodeSet {
    /// In order, after `gone` empty places.
    nodes: SmallVec<[Option<NodeRef>; 2]>,
    gone: usize,
    /// Roughly how many places are empty, or hold a finished command.
    finished: usize,
}

impl NodeSet {
    pub(crate) fn insert(&mut self, node: &NodeRef) {
        if self.nodes.last().and_then(Option::as_ref) != Some(node) {
            self.nodes.push(Some(node.clone()));
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &NodeRef> {
        self.nodes[self.gone..].iter().flatten()
    }

    /// Notes that a command which may be a member has finished.
    pub(crate) fn note_finished(&mut self) {
        self.finished += 1;
        // A node can be used again only once it is out of here, so the oldest go at once.
        while let Some(oldest) = self.nodes.get_mut(self.gone)
            && oldest.take_if(|node| node.is_settled()).is_some()
        {
            self.gone += 1;
        }
        if self.finished.max(self.gone) * 2 >= self.nodes.len() {
            let is_in_order = self.finished <= self.gone;
            self.nodes.drain(..self.gone);
            if !is_in_order {
                self.nodes.retain(|node| node.as_ref().is_some_and(|node| !node.is_settled()));
            }
            (self.gone, self.finished) = (0, 0);
        }
    }

    fn clear(&mut self) {
        self.nodes.clear();
        (self.gone, self.finished) = (0, 0);
    }
}

impl PartialEq for NodeSet {
    fn eq(&self, other: &Self) -> bool {
        self.nodes[self.gone..] == other.nodes[other.gone..]
    }
}

#[derive(Clone, Default, PartialEq)]
struct Uses {
    /// The last writer. If it fails it stays here, and that is the range's mark of failure.
    writer: Option<NodeRef>,
    /// The readers since.
    readers: NodeSet,
}

impl Uses {
    fn conflicts(&self, access: Access, edges: &mut Edges) {
        if let Some(writer) = &self.writer {
            edges.add(writer, access.inherits_failure());
        }
        if access.writes() {
            self.readers.iter().for_each(|reader| edges.add(reader, false));
        }
    }
}

/// The uses of one array, in the order of submission, wherever its data happens to be.
pub(crate) struct History(RangeMap<Uses>);

impl History {
    pub(crate) fn new(bytes: usize) -> Self {
        Self(RangeMap::new(bytes))
    }

    /// Adds to `edges` what such a use would have to wait for.
    pub(crate) fn conflicts(&self, range: &Range<usize>, access: Access, edges: &mut Edges) {
        self.0.values(range).for_each(|uses| uses.conflicts(access, edges));
    }

    /// Records a use, and adds to `edges` what it has to wait for.
    ///
    /// The uses of one command never conflict with each other.
    pub(crate) fn record(
        &mut self,
        node: &NodeRef,
        range: &Range<usize>,
        access: Access,
        edges: &mut Edges,
    ) {
        self.0.update(range, |_, uses| {
            uses.conflicts(access, edges);
            if access.writes() {
                uses.writer = Some(node.clone());
                uses.readers.clear();
            } else {
                uses.readers.insert(node);
            }
        });
    }

    /// Forgets a range whose uses are all finished, with any failure.
    pub(crate) fn clear(&mut self, range: &Range<usize>) {
        self.0.update(range, |_, uses| *uses = Uses::default());
    }

    /// Forgets a settled command's use, unless it is a failed write.
    pub(crate) fn retire(&mut self, node: &NodeRef, range: &Range<usize>) {
        self.0.update_runs(range, |_, uses| {
            uses.writer.take_if(|writer| writer == node && node.failure().is_none());
            uses.readers.note_finished();
        });
    }
}
