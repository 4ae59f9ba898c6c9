use usm::prelude::*;

#[kernel_type]
pub struct Odd;

impl From<u8> for Odd {
    fn from(_: u8) -> Self {
        Odd
    }
}

#[function]
pub fn f(x: Result<u32, u8>) -> Result<u32, Odd> {
    Ok(x? + 1) // here
}

fn main() {}
