use usm::prelude::*;

pub fn look_up(table: &'static [u32]) {
    closure!(|i: usize| table[i]); // here
}

fn main() {}
