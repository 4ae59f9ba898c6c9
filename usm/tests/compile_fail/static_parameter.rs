use usm::prelude::*;

#[kernel]
pub fn k(_values: &'static [u32]) {} // here

fn main() {}
