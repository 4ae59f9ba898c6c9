use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    let _at = &raw const *x; // here
}

fn main() {}
