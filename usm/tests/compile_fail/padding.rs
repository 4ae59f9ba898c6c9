use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
pub struct P { // here
    pub tag: u8,
    pub x: f32,
}

fn main() {}
