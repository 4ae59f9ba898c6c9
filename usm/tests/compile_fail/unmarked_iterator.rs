use usm::prelude::*;

#[kernel_type]
struct Ones;

impl Iterator for Ones {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        Some(1)
    }
}

#[kernel]
fn k(x: &mut u32) {
    for one in Ones { // here
        *x += one;
    }
}

fn main() {}
