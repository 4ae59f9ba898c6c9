use usm::prelude::*;

#[kernel]
async fn k(item: NdItem) {
    let _later = async {}; // here
    item.barrier().await;
}

fn main() {}
