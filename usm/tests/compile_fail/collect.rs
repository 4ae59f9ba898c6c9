use usm::prelude::*;

#[kernel]
fn k(x: &[u32]) {
    let _all: Vec<_> = x.iter().collect(); // here
}

fn main() {}
