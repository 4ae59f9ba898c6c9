use usm::prelude::*;

#[kernel]
fn k(x: &mut f32) {
    #[cfg(debug_assertions)] // here
    let _unused = 1;
    *x = 0.0;
}

fn main() {}
