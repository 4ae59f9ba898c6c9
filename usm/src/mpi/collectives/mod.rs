//! Collectives, as commands in the graph.
//!
//! As a message does, each copies between the user's arrays and staging arrays, with a gate between
//! the two copies. MPI needs all ranks to start the same collectives in the same order, with the same
//! arguments, and may hang or corrupt memory otherwise. So each collective has up to two steps:
//!
//! 1. Once its input is staged or has failed, the ranks gather a *header* from each, with its
//!    arguments and whether it has failed. All then know the same, and reach the same verdict.
//! 2. If all is well, MPI's own collective moves the data. If not, the ranks gather a note from each,
//!    from which they make the error.
//!
//! | File | Job |
//! |---|---|
//! | `methods` | the API |
//! | `signature` | the arguments that ranks have to share, and the lengths that follow from them |
//! | `staging` | submitting the copies and the gate |
//! | `order` | taking each collective through its steps, in the order of submission |
//! | `verdict` | headers and notes |
//! | `calls`, `reducer` | MPI's calls, and the function that it combines numbers with |

mod calls;
mod methods;
mod order;
mod reducer;
mod signature;
mod staging;
mod verdict;

pub(super) use order::{Collective, Collectives};
