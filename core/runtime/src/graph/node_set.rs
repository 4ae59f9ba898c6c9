//! A list of commands that forgets the finished ones.

use smallvec::SmallVec;

use super::NodeRef;

/// A command, with the time at which it was inserted.
type Place<C> = Option<(u64, NodeRef<C>)>;

/// Commands that may be unfinished. Finished ones are swept out in amortised constant time.
pub(crate) struct NodeSet<C> {
    /// In order, after `gone` empty places.
    nodes: SmallVec<[Place<C>; 2]>,
    gone: usize,
    /// Roughly how many places are empty, or hold a finished command.
    finished: usize,
}

impl<C> Default for NodeSet<C> {
    fn default() -> Self {
        Self { nodes: SmallVec::new(), gone: 0, finished: 0 }
    }
}

impl<C> NodeSet<C> {
    /// Adds a command, at a time on any clock that does not go back.
    pub(crate) fn insert(&mut self, time: u64, node: &NodeRef<C>) {
        match self.nodes.last_mut() {
            Some(Some((known, last))) if last == node => *known = time,
            _ => self.nodes.push(Some((time, node.clone()))),
        }
    }

    /// The commands that were inserted at `time` or later.
    pub(crate) fn since(&self, time: u64) -> impl Iterator<Item = &NodeRef<C>> {
        let nodes = &self.nodes[self.gone..];
        let first = nodes.partition_point(|entry| entry.as_ref().is_some_and(|own| own.0 < time));
        nodes[first..].iter().flatten().map(|(_, node)| node)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.nodes.len() == self.gone
    }

    /// Notes that a command which may be a member has finished.
    pub(crate) fn note_finished(&mut self) {
        self.finished += 1;
        // A node can be used again only once it is out of here, so the oldest go at once.
        while let Some(oldest) = self.nodes.get_mut(self.gone)
            && oldest.take_if(|(_, node)| node.is_settled()).is_some()
        {
            self.gone += 1;
        }
        if self.finished.max(self.gone) * 2 >= self.nodes.len() {
            let is_in_order = self.finished <= self.gone;
            self.nodes.drain(..self.gone);
            if !is_in_order {
                self.nodes.retain(|entry| entry.as_ref().is_some_and(|own| !own.1.is_settled()));
            }
            (self.gone, self.finished) = (0, 0);
        }
    }

    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        (self.gone, self.finished) = (0, 0);
    }
}
