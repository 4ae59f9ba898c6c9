//! The graph as a picture.

use std::collections::HashMap;
use std::fmt::Write;

use crate::execute::NodeRef;
use crate::graph::{Phase, unfinished_from};
use crate::submit::Queue;

/// The unfinished commands of a queue and all that they wait for, in the DOT language.
pub fn graphviz(queue: &Queue) -> String {
    queue.enter_postponed();
    let roots = queue.unfinished();
    let nodes = unfinished_from(roots.iter().map(|(_, node)| node), Phase::Dispatched);
    // The parts of a fused command are drawn as that command.
    let parts = |node: &NodeRef| Vec::from_iter(node.job.lock().parts.iter().map(NodeRef::address));
    let mut numbers: HashMap<_, usize> = nodes.iter().map(NodeRef::address).zip(0..).collect();
    numbers.extend(
        nodes
            .iter()
            .zip(0..)
            .flat_map(|(node, own)| parts(node).into_iter().map(move |part| (part, own))),
    );
    let mut text = String::from("digraph usm {\n    node [shape=box];\n");
    for (number, node) in
        nodes.iter().enumerate().filter(|(own, node)| numbers[&node.address()] == *own)
    {
        let place = node.device.as_ref().map_or("the host", |device| device.name());
        let state = match node.phase() {
            Phase::Held => "needs a gate",
            Phase::BehindHostTask => "needs a host task",
            Phase::Free | Phase::Bound => "waiting",
            Phase::Dispatched | Phase::Retired => "with the driver",
        };
        let (name, place) = (escaped(node.identity.name()), escaped(place));
        let line = |names: &Vec<String>| format!("\\nfused: {}", escaped(&names.join(", ")));
        let fused = String::from_iter(node.job.lock().fused().iter().map(line));
        let _ = writeln!(text, "    n{number} [label=\"{name}\\n{place}\\n{state}{fused}\"];");
        for (before, passes_failure) in node.job.lock().progress.edges.iter() {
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
