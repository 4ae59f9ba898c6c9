use usm::prelude::*;

#[kernel_type]
struct P(u32);

#[function]
impl P {
    fn name(&self) -> String {
        self.0.to_string()
    }
}

#[kernel]
fn k(x: &mut u32) {
    P(*x).name(); // here
}

fn main() {}
