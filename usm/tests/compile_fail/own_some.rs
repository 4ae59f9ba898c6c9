use usm::prelude::*;

#[allow(non_snake_case)]
fn Some<T>(_: T) -> Option<T> {
    None
}

#[kernel]
fn k(x: &mut u32) {
    *x = Some(*x).unwrap_or(0); // here
}

fn main() {}
