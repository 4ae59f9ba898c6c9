use usm::prelude::*;

use Result::Err as Ok;

#[function]
fn failed(result: Result<u32, u32>) -> bool {
    matches!(result, Ok(_)) // here
}

fn main() {}
