use std::sync::atomic::{AtomicU32, Ordering};

use usm::prelude::*;

static CALLS: AtomicU32 = AtomicU32::new(0);

#[kernel]
pub fn k() {
    CALLS.fetch_add(1, Ordering::Relaxed); // here
}

fn main() {}
