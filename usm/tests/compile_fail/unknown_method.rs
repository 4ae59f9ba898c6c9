use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    *x = x.squared(); // here
}

fn main() {}
