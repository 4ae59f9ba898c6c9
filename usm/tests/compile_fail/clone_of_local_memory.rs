use usm::prelude::*;

#[kernel]
fn k(_item: NdItem) {
    let tile = local![u32; 4];
    tile.clone()[0].set(1); // here
}

fn main() {}
