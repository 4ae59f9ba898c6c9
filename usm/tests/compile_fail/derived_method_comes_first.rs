use usm::prelude::*;

#[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
struct P(u32, u32);

#[function]
impl P {
    fn max(&self, other: P) -> P {
        P(self.0.max(other.0), self.1.max(other.1))
    }
}

#[kernel]
fn k(x: &mut u32) {
    *x = P(*x, 1).max(P(0, 9)).1; // here
}

fn main() {}
