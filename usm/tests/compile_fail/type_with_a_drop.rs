use usm::prelude::*;

#[kernel_type]
pub struct Held(pub Vec<u32>); // here

fn main() {}
