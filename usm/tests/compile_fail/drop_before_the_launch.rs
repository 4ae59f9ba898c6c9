use usm::prelude::*;

#[kernel]
fn increment(y: &mut u32) {
    *y += 1;
}

pub fn run(q: &Queue) -> usm::Result<()> {
    let mut a = DeviceArray::zeroed(q, 1)?;
    let call = increment(&mut a);
    drop(a); // here
    q.launch(1, call)?;
    Ok(())
}

fn main() {}
