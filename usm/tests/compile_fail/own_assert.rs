use usm::prelude::*;

macro_rules! assert {
    ($test:expr $(,)?) => {};
}

#[kernel]
fn k(x: u32) {
    assert!(x > 0); // here
}

fn main() {}
