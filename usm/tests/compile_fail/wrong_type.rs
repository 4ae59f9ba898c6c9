use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    *x = true; // here
}

fn main() {}
