use usm::prelude::*;

trait Mine {
    fn into(self) -> Self;
}

#[kernel]
fn k<T: Number + Mine>(x: &mut T) {
    *x = (*x).into(); // here
}

fn main() {}
