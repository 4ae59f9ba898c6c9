//! What is worked out while a kernel is translated, so that a device need not be able to do it.

use std::f64::consts::PI;
use std::sync::mpsc::channel;

use usm::__private::device_on;
use usm::Result;
use usm::prelude::*;
use usm_ir::{Statement, walk};
use usm_simulated::{Mode, Simulated};

#[function]
fn casts<T: Number>() -> [T; 7] {
    [
        T::cast(0.1),
        T::cast(-2.75),
        T::cast(1e300),
        T::cast(f64::NEG_INFINITY),
        T::cast(const { 2.0 * PI }),
        T::cast(PI as f32),
        // Just above a tie of `f16`, which it becomes on its way through `f32`.
        T::cast(1.000_488_281_250_1),
    ]
}

fn casts_are_the_hosts<T: Number>(q: &Queue) -> Result<()> {
    #[kernel]
    fn store<T: Number>(out: &mut [T; 7]) {
        *out = casts();
    }

    let mut out = DeviceArray::zeroed(q, 1)?;
    q.launch(1, store::<T>(&mut out))?;
    assert_eq!(out.to_vec()?, [casts::<T>()], "{:?}", q.device());
    Ok(())
}

#[test]
fn casting_a_constant_needs_no_f64() -> Result<()> {
    let without = Simulated::builder(Mode::Discrete).info(|info| info.features.f64 = false);
    for device in Device::all().into_iter().chain([device_on(without.build())]) {
        let q = Queue::new(&device)?;
        casts_are_the_hosts::<f32>(&q)?;
        casts_are_the_hosts::<f16>(&q)?;
        casts_are_the_hosts::<i8>(&q)?;
        casts_are_the_hosts::<u64>(&q)?;
    }
    Ok(())
}

#[test]
fn the_leading_zeros_of_a_constant_are_the_hosts() -> Result<()> {
    #[kernel]
    fn store(out: &mut [u32; 5]) {
        let (zero, negative, small, large) = (0u16, -3i8, 5i32, 1u64 << 40);
        *out = [
            zero.leading_zeros(),
            negative.leading_zeros(),
            small.leading_zeros(),
            small.ilog2(),
            large.ilog2(),
        ];
    }

    for device in Device::all() {
        let q = Queue::new(&device)?;
        let mut out = DeviceArray::zeroed(&q, 1)?;
        q.launch(1, store(&mut out))?;
        assert_eq!(out.to_vec()?, [[16, 0, 29, 2, 40]], "{device:?}");
    }
    Ok(())
}

fn barriers(block: &[Statement]) -> usize {
    let mut count = 0;
    walk(block, &mut |statement| {
        count += usize::from(matches!(statement, Statement::Barrier { .. }))
    });
    count
}

#[test]
fn a_loop_over_the_levels_of_a_work_group_needs_no_vote() -> Result<()> {
    #[kernel]
    async fn climb(item: NdItem, cells: &[Cell<u32>]) {
        for level in 0..item.local_size()[0].ilog2() {
            cells[level as usize].set(level);
            item.barrier().await;
        }
    }

    let (sender, compiled) = channel();
    let device = Simulated::builder(Mode::Discrete).on_compile(move |_, kernel| {
        sender.send(barriers(&kernel.body)).unwrap();
        Ok(())
    });
    let q = Queue::new(&device_on(device.build()))?;
    q.prepare(NdRange::new([64], [64]), &climb(local(6)))?;
    assert_eq!(compiled.try_recv(), Ok(1));
    Ok(())
}
