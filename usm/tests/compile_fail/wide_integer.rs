use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    let _wide = 1u128; // here
    *x = 0.0;
}

fn main() {}
