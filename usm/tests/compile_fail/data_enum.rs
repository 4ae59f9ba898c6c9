use usm::prelude::*;

#[derive(Clone, Copy, Data)]
pub enum Side { // here
    Left,
}

fn main() {}
