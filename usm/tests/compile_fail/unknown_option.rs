use usm::prelude::*;

#[kernel(unroll)] // here
pub fn k() {}

fn main() {}
