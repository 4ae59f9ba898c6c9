//! From the IR to what drivers compile.

#![forbid(unsafe_code)]

pub mod c;
