use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C, packed)] // here
pub struct P {
    pub x: f32,
}

fn main() {}
