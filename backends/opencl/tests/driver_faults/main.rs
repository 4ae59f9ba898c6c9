//! Faults of drivers, shown with raw OpenCL calls and hand-written OpenCL C.
//!
//! Each test says whether every installed driver for the CPU has its fault. It fails only if the
//! way round the fault, which is what `usm` does, gives a wrong result too.

mod calls;
#[path = "../child/mod.rs"]
mod child;
mod compilers;
mod isolation;
mod rig;
