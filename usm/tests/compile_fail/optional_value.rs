use usm::prelude::*;

#[kernel]
pub fn k(_scale: Option<f32>) {} // here

fn main() {}
