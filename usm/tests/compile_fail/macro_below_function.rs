use usm::prelude::*;

#[function]
#[kernel] // here
fn f(x: u32) {
    assert!(x > 0);
}

fn main() {}
