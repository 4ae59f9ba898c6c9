use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct P(u32);

impl P {
    fn get(self) -> u32 {
        self.0
    }
}

#[function]
impl Norm for P {
    fn get(&self) -> u32 { // here
        0
    }
}

trait Norm {
    fn get(&self) -> u32;
}

fn main() {}
