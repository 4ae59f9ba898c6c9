//! The algorithms against `std`, on `Device::best()` and on two simulated devices whose small
//! work-groups give many levels at small sizes.

mod bulky;
mod by_key;
mod closures;
mod errors;
mod groups;
mod large;
mod merging;
mod movement;
mod reductions;
mod scans;
mod searching;
mod sorting;
mod stalling;
mod support;
