use usm::prelude::*;

#[kernel]
fn k(x: u32) {
    println!("\0{}", x); // here
}

fn main() {}
