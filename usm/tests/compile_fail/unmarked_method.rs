use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct P {
    x: f32,
}

impl P {
    fn double(&self) -> f32 {
        self.x * 2.0
    }
}

#[kernel]
fn k(p: &P, x: &mut f32) {
    *x = p.double(); // here
}

fn main() {}
