use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    println!("{:>8}", *x); // here
}

fn main() {}
