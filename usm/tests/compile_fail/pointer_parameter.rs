use usm::prelude::*;

#[kernel]
pub fn k(_values: *mut u32) {} // here

fn main() {}
