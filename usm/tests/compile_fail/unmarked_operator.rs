use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct P {
    x: f32,
}

impl std::ops::Neg for P {
    type Output = P;

    fn neg(self) -> P {
        self
    }
}

#[kernel]
fn k(p: &mut P) {
    *p = -*p; // here
}

fn main() {}
