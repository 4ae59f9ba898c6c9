use usm::prelude::*;

#[allow(non_upper_case_globals)]
const None: Option<u32> = Some(3);

#[kernel]
fn k(x: &mut u32) {
    if let None = x.checked_sub(1) { // here
        *x = 0;
    }
}

fn main() {}
