//! Random kernels, compared between each device and the host. See `README.md`.

#![forbid(unsafe_code)]

mod case;
mod compare;
mod fixtures;
mod inputs;
mod kernels;
mod needs;

pub use case::Case;
pub use compare::{Agreement, devices, hide_faults};
pub use kernels::CASES;
