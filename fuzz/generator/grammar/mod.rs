//! The rules that kernels are made from; `template` explains their holes.
//!
//! A rule has one result on every device, and its loops have a small bound whatever the values.

pub(crate) mod effects;
pub(crate) mod idioms;
pub(crate) mod values;
