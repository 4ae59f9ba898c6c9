use usm::prelude::*;

trait Mine {
    fn max(&self, other: f32) -> f32 {
        other
    }
}

impl Mine for f32 {}

#[kernel]
fn k(x: &f32, y: &mut f32) {
    *y = x.max(1.0); // here
}

fn main() {}
