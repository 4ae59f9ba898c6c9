use usm::prelude::*;

#[kernel]
fn k(cells: &[Cell<u8>]) {
    cells[0].fetch_add(1); // here
}

fn main() {}
