use usm::prelude::*;

pub fn run(q: &Queue) -> usm::Result<()> {
    let a = DeviceArray::<u32>::zeroed(q, 1)?;
    q.fill(&mut a.slice(..), 1)?; // here
    Ok(())
}

fn main() {}
