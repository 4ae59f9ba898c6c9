//! The dependency graph: what each command waits for, and how it moves towards retirement.
//!
//! It is a state machine, which knows no driver and no memory. `C` is whatever the layer above keeps
//! for a command. An array's [`History`] turns uses into [`Edges`], and [`Progress`] follows those.

#![forbid(unsafe_code)]

mod access;
mod edges;
mod history;
mod node;
mod node_set;
mod readers;
mod schedule;
#[cfg(test)]
mod tests;
mod walk;

pub(crate) use access::Access;
pub(crate) use edges::Edges;
pub(crate) use history::History;
pub(crate) use node::{Node, NodeRef, Phase};
pub(crate) use node_set::NodeSet;
pub(crate) use schedule::{Next, Progress, Worklist};
pub(crate) use walk::{Command, is_being_released, unfinished_from};
