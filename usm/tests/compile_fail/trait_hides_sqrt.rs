use usm::prelude::*;

trait Mine {
    fn sqrt(&self) -> f32 {
        0.0
    }
}

impl Mine for f32 {}

#[kernel]
fn k(x: &f32, y: &mut f32) {
    *y = x.sqrt(); // here
}

fn main() {}
