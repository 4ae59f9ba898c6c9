use usm::prelude::*;

pub fn look_up(table: &'static [u32]) -> u32 {
    closure!(|i: usize| table[i]).call((0,))
}

fn main() {}
