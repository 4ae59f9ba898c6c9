//! What only Level Zero has. `scripts/test-level-zero` runs each test in a process of its own, with
//! the driver that it is for.

mod failure;
mod tour;

use usm::Result;
use usm::prelude::*;

fn device() -> Result<Device> {
    Device::select("level-zero")
}

#[kernel]
fn increment(value: &mut u32) {
    *value += 1;
}
