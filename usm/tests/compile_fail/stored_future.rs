use usm::prelude::*;

#[kernel]
async fn k(item: NdItem) {
    let later = item.barrier();
    later.await; // here
}

fn main() {}
