use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Own(u64);

impl Input<Own> for usm::GridRef<'_, Own, 1> { // here
    fn len(&self) -> usize {
        1
    }
}

fn main() {}
