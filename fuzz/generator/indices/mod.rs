//! Index kernels: small ones, made of loops, guards and indices.

mod accesses;
mod groups;
mod loops;
mod program;
mod signature;
mod terms;
mod writer;

pub(crate) use program::write;
pub(crate) use signature::Kernel;
