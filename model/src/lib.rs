#![doc = include_str!("../README.md")]

mod campaign;
mod cause;
mod counts;
mod generate;
mod injection;
mod judge;
mod kernels;
pub mod program;
mod rig;
mod rules;
mod run;
mod set;
mod shrink;
mod watchdog;

pub use campaign::{Failure, repeat, run_seeds};
pub use counts::Counts;
pub use injection::{Sweep, sweep, sweep_seed};
pub use set::Id;
pub use shrink::shrink;
