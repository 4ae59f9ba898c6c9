use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    *x = x.next_up(); // here
}

fn main() {}
