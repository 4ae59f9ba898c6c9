use usm::prelude::*;

#[kernel(sub_group_size = 12)] // here
pub fn k() {}

fn main() {}
