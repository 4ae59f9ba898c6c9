use usm::prelude::*;

#[kernel]
pub fn k(_total: &Cell<u32>) {} // here

fn main() {}
