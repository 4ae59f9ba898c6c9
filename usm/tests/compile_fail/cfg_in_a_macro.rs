use usm::prelude::*;

#[kernel]
fn k(x: &mut u32) {
    assert!({
        #[cfg(any())] // here
        {
            *x = 99;
        }
        true
    });
}

fn main() {}
