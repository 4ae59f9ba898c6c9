use usm::prelude::*;

#[function]
pub fn scratch() {
    let _tile: &[Cell<u32>; 4] = local![u32; 4]; // here
}

fn main() {}
