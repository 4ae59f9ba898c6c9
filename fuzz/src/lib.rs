//! Random kernels, compared between each device and plain Rust. See `README.md`.

#![forbid(unsafe_code)]

mod case;
mod compare;
mod fixtures;
mod idioms;
pub mod indices;
mod inputs;
mod kernels;
mod needs;
mod oracle;
mod team;

pub use case::Case;
pub use compare::{Agreement, devices, hide_faults};
pub use kernels::CASES;
