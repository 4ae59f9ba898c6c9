//! Looking at the graph as a whole, which nothing does on the way to a driver.

use std::collections::HashSet;

use super::{Edges, NodeRef, Phase};

/// What the graph has to know of the command in a node.
pub(crate) trait Command: Sized {
    /// Shows its edges, which are its own to lock.
    fn with_edges(&self, visit: impl FnOnce(&Edges<Self>));
}

/// Whether one of `roots`, or of their ancestors, is still held although none of its predecessors is.
pub(crate) fn is_being_released<C: Command>(roots: &[NodeRef<C>]) -> bool {
    // Predecessors come first, so a release cannot slip past the search.
    unfinished_from(roots, Phase::Held).iter().filter(|node| node.phase() == Phase::Held).any(
        |node| {
            let mut earliest = None;
            node.with_edges(|edges| {
                earliest = edges.starting_at(0).map(|before| before.phase()).min()
            });
            earliest > Some(Phase::Held)
        },
    )
}

/// Those of `roots` and their ancestors that are unfinished, each after its own predecessors. The
/// predecessors of a command that is past `deepest` are left out.
pub(crate) fn unfinished_from<'a, C: Command + 'a>(
    roots: impl IntoIterator<Item = &'a NodeRef<C>>,
    deepest: Phase,
) -> Vec<NodeRef<C>> {
    let mut stack: Vec<_> = roots.into_iter().map(|node| (node.clone(), false)).collect();
    stack.reverse();
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    while let Some((node, expanded)) = stack.pop() {
        if expanded {
            order.push(node);
        } else if node.phase() < Phase::Retired && seen.insert(node.address()) {
            stack.push((node.clone(), true));
            if node.phase() <= deepest {
                node.with_edges(|edges| {
                    stack.extend(edges.starting_at(0).map(|before| (before.clone(), false)));
                });
            }
        }
    }
    order
}
