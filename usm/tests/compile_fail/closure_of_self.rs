use usm::prelude::*;

pub struct Filter(f32);

impl Filter {
    pub fn run(&self) -> bool {
        closure!(|x: f32| x > self.0).call((1.0,)) // here
    }
}

fn main() {}
