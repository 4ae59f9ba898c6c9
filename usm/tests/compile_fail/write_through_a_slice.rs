use usm::prelude::*;

#[kernel]
fn k(values: &[u32]) {
    values[0] = 1; // here
}

fn main() {}
