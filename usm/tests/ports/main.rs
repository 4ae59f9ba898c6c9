//! Programs of HeCBench (<https://github.com/zjin-lcf/HeCBench>) whose barriers and shuffles stand under
//! conditions that cannot be proved uniform. Each keeps the branches and loops of its SYCL version
//! around those, and is compared with plain Rust on every device, or on the one that `USM_DEVICE` names.
//!
//! A comment that starts with "Repair" marks where an original leans on undefined behaviour.

mod aop;
mod marching_cubes;
mod merge;
mod nbnxm;
mod quicksort;
mod support;
mod threadfence;
