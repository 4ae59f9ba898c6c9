use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    let v = vec![1.0]; // here
    *x = v[0];
}

fn main() {}
