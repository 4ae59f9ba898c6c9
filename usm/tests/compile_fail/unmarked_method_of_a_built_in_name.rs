use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct P {
    x: f32,
}

impl P {
    fn sqrt(&self) -> f32 {
        self.x
    }
}

#[kernel]
fn k(p: &P, x: &mut f32) {
    *x = p.sqrt(); // here
}

fn main() {}
