use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    let _name = "x"; // here
    *x = 0.0;
}

fn main() {}
