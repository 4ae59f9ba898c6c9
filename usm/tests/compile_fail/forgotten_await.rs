use usm::prelude::*;

#[kernel]
async fn k(item: NdItem) {
    let _ = item.barrier(); // here
}

fn main() {}
