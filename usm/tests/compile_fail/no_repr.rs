use usm::prelude::*;

#[derive(Clone, Copy, Data)]
pub struct P { // here
    pub x: f32,
}

fn main() {}
