use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    let double = |v: f32| v * 2.0; // here
    *x = double(*x);
}

fn main() {}
