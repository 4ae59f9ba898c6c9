use usm::prelude::*;

#[kernel]
fn increment(y: &mut u32) {
    *y += 1;
}

pub fn run(q: &Queue) -> usm::Result<()> {
    let mut a = SharedArray::zeroed(q, 1)?;
    let _guard = a.write()?;
    q.launch(1, increment(&mut a))?; // here
    Ok(())
}

fn main() {}
