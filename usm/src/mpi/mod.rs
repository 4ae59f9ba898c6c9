//! Messages and collectives among the processes of an MPI job, as commands in the graph.
//!
//! It needs the feature `mpi`, and an MPI library to build with. See `docs/mpi.md`.

mod channels;
mod collectives;
mod commands;
mod message;
mod placement;
mod progress;
mod session;
mod world;

pub use world::World;

/// Compiles the manual's example.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/mpi.md")]
struct Manual;
