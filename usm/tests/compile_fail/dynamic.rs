use usm::prelude::*;

#[function]
pub fn f(change: &dyn Fn(u32) -> u32) -> u32 { // here
    change(1)
}

fn main() {}
