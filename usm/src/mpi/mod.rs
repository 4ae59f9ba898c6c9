//! Programs that run on several machines, through MPI.
//!
//! An MPI job is a number of processes, which are called *ranks* and are numbered from zero. Each
//! makes one [`World`], and uses it to send and receive arrays, or to take part in *collectives*,
//! which are operations of all ranks together. Messages and collectives are commands: a call
//! returns without waiting, and the command is ordered among kernels and copies by the arrays that
//! it uses.
//!
//! ```no_run
//! use usm::mpi::World;
//! use usm::prelude::*;
//!
//! let world = World::initialize()?;
//! let q = Queue::new(&world.device()?)?;
//! let mine = DeviceArray::from_slice(&q, &[world.rank()])?;
//! let mut all = DeviceArray::zeroed(&q, world.size())?;
//! world.all_gather(&q, &mine, &mut all)?;
//! assert_eq!(all.to_vec()?, Vec::from_iter(0..world.size()));
//! world.finalize()?;
//! # Ok::<(), usm::Error>(())
//! ```
//!
//! Start such a program with `mpirun -n 4 PROGRAM`. The module needs the feature `mpi`, and an MPI
//! library to build with. The manual's page `docs/mpi.md` has the set-up, the rules and the limits.

mod channels;
mod collectives;
mod commands;
mod message;
mod placement;
mod progress;
mod session;
mod world;

pub use world::World;

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/mpi.md")]
struct Manual;
