use usm::prelude::*;

trait Inert {
    fn write(&mut self, _: u32) {}
}

impl Inert for Ptr<u32> {}

#[kernel]
fn k(pointer: &mut Ptr<u32>) {
    pointer.write(1); // here
}

fn main() {}
