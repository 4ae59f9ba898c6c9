use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    let all = 0..3; // here
    for _ in all {
        *x += 1.0;
    }
}

fn main() {}
