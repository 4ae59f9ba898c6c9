use usm::prelude::*;

type Forever = &'static [u32];

#[kernel]
pub fn k(_values: Forever) {} // here

fn main() {}
