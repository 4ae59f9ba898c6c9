use usm::prelude::*;

use std::cell::Cell;

#[kernel]
pub fn k(_cells: &[Cell<u32>]) {} // here

fn main() {}
