use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    *x = std::cmp::max(1, 2) as f32; // here
}

fn main() {}
