//! What a command is called, and where it came from.

use std::sync::{Arc, Weak};

use super::{NodeRef, Postponed};

pub(crate) struct Identity {
    /// The id of its queue, or zero if it has none.
    pub(crate) queue: u64,
    /// The name of its kernel or operation.
    pub(crate) what: &'static str,
    pub(crate) label: Option<Arc<str>>,
    /// Whether its queue asks for device times.
    pub(crate) profiled: bool,
    /// Whether it may use a raw allocation.
    pub(crate) reaches_raw: bool,
    /// What kept it back from the graph, if anything did.
    pub(crate) postponed_by: Option<Weak<dyn Postponed>>,
}

impl Identity {
    /// What a host task is called, which no kernel can be.
    pub(crate) const TASK: &str = "host task";

    /// That of a gate or of a transfer, which belong to no queue.
    pub(crate) fn unqueued(what: &'static str) -> Self {
        Self {
            queue: 0,
            what,
            label: None,
            profiled: false,
            reaches_raw: false,
            postponed_by: None,
        }
    }

    /// Whether a command that does any work is one that the runtime made, to refresh a copy.
    pub(crate) fn is_transfer(&self) -> bool {
        self.queue == 0
    }

    pub(crate) fn is_task(&self) -> bool {
        self.what == Self::TASK
    }

    pub(crate) fn name(&self) -> &str {
        self.label.as_deref().unwrap_or(self.what)
    }
}

/// The first few different names among `commands`, for a message.
pub(crate) fn names(commands: &[NodeRef]) -> String {
    let mut names = Vec::new();
    for name in commands.iter().map(|node| format!("`{}`", node.identity.name())) {
        if !names.contains(&name) {
            if names.len() == 4 {
                return names.join(", ") + " and others";
            }
            names.push(name);
        }
    }
    names.join(", ")
}
