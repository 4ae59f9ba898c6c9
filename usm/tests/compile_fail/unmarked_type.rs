use usm::prelude::*;

enum Side {
    Left(u32),
}

#[kernel]
fn k(x: &mut u32) {
    let _side = Side::Left(*x); // here
}

fn main() {}
