//! The dependency graph: what each command waits for, and how it moves towards retirement.

#![forbid(unsafe_code)]

mod event;
mod history;
mod identity;
mod job;
mod node;
mod node_set;
mod ranges;
mod readers;
mod schedule;
mod tasks;
mod walk;

pub use event::{Event, Gate};
pub(crate) use history::History;
pub(crate) use identity::{Identity, names};
pub(crate) use job::{Access, Edges, Job, Use};
pub(crate) use node::{Node, NodeRef, Phase};
pub(crate) use node_set::NodeSet;
pub(crate) use ranges::RangeMap;
pub(crate) use schedule::Worklist;
pub use tasks::panic_message;
pub(crate) use tasks::{catching, check_wait, is_running_here, wait_with_patience};
pub(crate) use walk::{graphviz, unfinished_from};
