//! Tests of what the compiler makes of small kernels. None of them runs a kernel: the conformance
//! suite and the random kernels do that.
//!
//! After a change that is meant, `USM_ACCEPT=1 cargo test --test compiler` rewrites the snapshots.

mod assembly;
mod cache;
mod harness;
mod maths;
mod passes;
mod proofs;
mod targets;
mod votes;
