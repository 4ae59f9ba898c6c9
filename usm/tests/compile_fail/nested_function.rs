use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    fn one() -> f32 { 1.0 } // here
    *x = one();
}

fn main() {}
