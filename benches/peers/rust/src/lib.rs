//! What the peers share with `usm`'s own side.

#[path = "../../../src/sample.rs"]
pub mod sample;
