//! What the examples share: sizes, random input, timing, checks and the verdict.
#![forbid(unsafe_code)]

pub mod check;
mod input;
mod timing;
mod verdict;

pub use input::{count, length, random, within};
pub use timing::{back_to_back, mean, report, time};
pub use verdict::{exit_code, run, say};
