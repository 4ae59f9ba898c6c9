use usm::prelude::*;

fn one() -> f32 {
    1.0
}

#[kernel]
fn k(x: &mut f32) {
    *x = one(); // here
}

fn main() {}
