use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
pub struct P {
    pub alive: bool, // here
}

fn main() {}
