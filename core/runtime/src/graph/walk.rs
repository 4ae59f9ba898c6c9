//! Looking at the graph as a whole, which nothing does on the way to a driver.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::{NodeRef, Phase};

/// Those of `roots` and their ancestors that are unfinished, each after its own predecessors. The
/// predecessors of a command that is past `deepest` are left out.
pub(crate) fn unfinished_from<'a>(
    roots: impl IntoIterator<Item = &'a NodeRef>,
    deepest: Phase,
) -> Vec<NodeRef> {
    let mut stack: Vec<_> = roots.into_iter().map(|node| (node.clone(), false)).collect();
    stack.reverse();
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    while let Some((node, expanded)) = stack.pop() {
        if expanded {
            order.push(node);
        } else if node.phase() < Phase::Retired && seen.insert(node.address()) {
            stack.push((node.clone(), true));
            if node.phase() <= deepest {
                let job = node.job.lock();
                stack.extend(job.edges.starting_at(0).map(|before| (before.clone(), false)));
            }
        }
    }
    order
}

/// The unfinished commands that `roots` are or wait for, in the DOT language.
pub(crate) fn graphviz<'a>(roots: impl IntoIterator<Item = &'a NodeRef>) -> String {
    let nodes = unfinished_from(roots, Phase::Dispatched);
    let numbers: HashMap<_, _> = nodes.iter().map(NodeRef::address).zip(0..).collect();
    let mut text = String::from("digraph usm {\n    node [shape=box];\n");
    for (number, node) in nodes.iter().enumerate() {
        let place = node.device.as_ref().map_or("the host", |device| device.name());
        let state = match node.phase() {
            Phase::Held => "needs a gate",
            Phase::Tasked => "needs a host task",
            Phase::Free | Phase::Bound => "waiting",
            Phase::Dispatched | Phase::Retired => "with the driver",
        };
        let (name, place) = (escaped(node.identity.name()), escaped(place));
        let _ = writeln!(text, "    n{number} [label=\"{name}\\n{place}\\n{state}\"];");
        for (before, passes_failure) in node.job.lock().edges.iter() {
            if let Some(from) = numbers.get(&before.address()) {
                let style = if passes_failure { "" } else { " [style=dashed]" };
                let _ = writeln!(text, "    n{from} -> n{number}{style};");
            }
        }
    }
    text + "}\n"
}

/// Graphviz reads both escapes and HTML entities in a quoted label.
fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for character in text.chars() {
        match character {
            '"' | '\\' => safe.extend(['\\', character]),
            '&' => safe += "&amp;",
            '\n' => safe += "\\n",
            _ if character.is_control() => safe.push(' '),
            _ => safe.push(character),
        }
    }
    safe
}
