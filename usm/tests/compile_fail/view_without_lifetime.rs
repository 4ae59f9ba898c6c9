use usm::prelude::*;

#[kernel]
pub fn k(_total: Sum<f32>) {} // here

fn main() {}
