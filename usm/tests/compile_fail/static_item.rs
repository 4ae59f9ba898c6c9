use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    static ONE: f32 = 1.0; // here
    *x = ONE;
}

fn main() {}
