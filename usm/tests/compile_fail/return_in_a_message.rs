use usm::prelude::*;

#[kernel]
fn k(x: u32) {
    assert!(x > 0, "{}", if x == 0 { return } else { x }); // here
}

fn main() {}
