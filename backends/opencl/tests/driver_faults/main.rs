//! Faults of drivers, shown with raw OpenCL calls and hand-written kernels.
//!
//! Each test says whether every installed driver for the CPU, or for a GPU, has its fault. It fails only if the
//! way round the fault, which is what `usm` does, gives a wrong result too.

mod calls;
#[path = "../child/mod.rs"]
mod child;
mod compilers;
mod floats;
mod gpus;
mod isolation;
mod optimiser;
mod rig;
mod spirv;
