use usm::prelude::*;

pub struct P;

#[function]
impl std::ops::Index<usize> for P { // here
    type Output = ();

    fn index(&self, _: usize) -> &() {
        &()
    }
}

fn main() {}
