use usm::prelude::*;

pub fn run(q: &Queue) -> usm::Result<()> {
    DeviceArray::<u32>::zeroed(q, 1)?.read()?; // here
    Ok(())
}

fn main() {}
