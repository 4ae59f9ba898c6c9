//! What a command waits for.

use super::NodeRef;
use crate::support::Error;

/// The commands that come before one, each with whether its failure is passed on.
pub(crate) struct Edges<C>(Vec<(NodeRef<C>, bool)>);

impl<C> Default for Edges<C> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<C> Edges<C> {
    pub(crate) fn add(&mut self, node: &NodeRef<C>, passes_failure: bool) {
        if node.is_settled() && !(passes_failure && node.failure().is_some()) {
            return;
        }
        // A repeated edge is harmless, so only the latest few are searched.
        match self.0.iter_mut().rev().take(8).find(|(known, _)| known == node) {
            Some((_, passes)) => *passes |= passes_failure,
            None => self.0.push((node.clone(), passes_failure)),
        }
    }

    /// The predecessors, from the `first` that was added.
    pub(crate) fn starting_at(&self, first: usize) -> impl Iterator<Item = &NodeRef<C>> {
        self.0[first..].iter().map(|(node, _)| node)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&NodeRef<C>, bool)> {
        self.0.iter().map(|(node, passes_failure)| (node, *passes_failure))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first failure to be passed on, among those known so far.
    pub(crate) fn failure(&self) -> Option<&Error> {
        self.0.iter().filter(|(_, passes)| *passes).find_map(|(node, _)| node.failure())
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
        self.0.shrink_to(16);
    }
}
