use usm::prelude::*;

#[kernel]
pub fn k(x: &f32) -> f32 { // here
    *x
}

fn main() {}
