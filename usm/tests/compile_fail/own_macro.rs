use usm::prelude::*;

macro_rules! twice {
    ($x:expr) => {
        $x * 2
    };
}

#[kernel]
fn k(x: &mut u32) {
    *x = twice!(*x); // here
}

fn main() {}
