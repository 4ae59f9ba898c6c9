use usm::prelude::*;

trait DivCeil: Sized {
    fn div_ceil(self, _: Self) -> Self {
        self
    }
}

impl DivCeil for i32 {}

#[kernel]
fn k(x: i32, y: &mut i32) {
    *y = x.div_ceil(2); // here
}

fn main() {}
