//! The README's program, which `ours` times from its start to its exit.
#![forbid(unsafe_code)]

use usm::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y += a * *x;
}

fn main() -> usm::Result<()> {
    let q = Queue::new(&Device::best()?)?;
    let x = DeviceArray::from_slice(&q, &[1.0, 2.0, 3.0])?;
    let mut y = SharedArray::zeroed(&q, 3)?;

    q.launch(3, saxpy(2.0, &x, &mut y))?;
    drop(x);

    assert_eq!(*y.read()?, [2.0, 4.0, 6.0]);
    println!("It ran on {}.", q.device().name());
    Ok(())
}
