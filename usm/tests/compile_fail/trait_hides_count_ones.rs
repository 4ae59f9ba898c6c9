use usm::prelude::*;

trait Mine {
    fn count_ones(&self) -> u32 {
        0
    }
}

impl Mine for u32 {}

#[kernel]
fn k(x: &u32, y: &mut u32) {
    *y = x.count_ones(); // here
}

fn main() {}
