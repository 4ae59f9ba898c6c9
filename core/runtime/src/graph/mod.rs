//! The dependency graph: what each command waits for, and how it moves towards retirement.

#![forbid(unsafe_code)]

mod event;
mod history;
mod job;
mod node;
mod ranges;
mod schedule;

pub use event::{Event, Gate};
pub(crate) use history::{History, NodeSet};
pub(crate) use job::{Access, Edges, Job, Use};
pub(crate) use node::{Node, NodeRef, Phase};
pub(crate) use ranges::RangeMap;
pub(crate) use schedule::Worklist;
