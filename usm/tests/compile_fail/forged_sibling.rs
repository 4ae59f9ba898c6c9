use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct P(u32);

#[function]
fn poke(p: &mut P) {
    p.0 = 99;
}

pub fn forge() {
    poke::__usm_twin((usm::__private::infer(),)); // here
}

fn main() {}
