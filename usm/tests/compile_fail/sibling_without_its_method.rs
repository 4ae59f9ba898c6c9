use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct P(u32);

#[function]
impl P {
    #[cfg_attr(all(), cfg(any()))] // here
    fn get(self) -> u32 {
        self.0
    }
}

fn main() {}
