use usm::prelude::*;

#[kernel]
async fn k(_item: NdItem) {
    std::future::pending::<()>().await; // here
}

fn main() {}
