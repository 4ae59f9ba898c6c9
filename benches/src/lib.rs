//! What the programs of the comparisons with peers share.

pub mod sample;
