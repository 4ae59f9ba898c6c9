use usm::prelude::*;

#[derive(Args)]
struct Tally<'a> { // here
    out: &'a mut u32,
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        *self.out += 1;
    }
}

fn main() {}
