//! The algorithms against `std`, on `Device::best()` and on two simulated devices whose small
//! work-groups give many levels at small sizes.

mod closures;
mod errors;
mod large;
mod movement;
mod reductions;
mod scans;
mod sorting;
mod support;
