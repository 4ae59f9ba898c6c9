//! Allocation when a device is short of memory.

use std::sync::{Arc, Mutex};
use std::thread;

use usm::prelude::*;
use usm_simulated::Call::Free;

use crate::lab::*;

#[test]
fn temporaries_on_many_queues_stay_within_the_memory() {
    check(|lab| {
        let (device, first) = lab.open(discrete())?;
        first.device().set_memory_limit(4 * BLOCK);
        let mut sum = DeviceArray::zeroed(&first, N)?;
        for _ in 0..1000 {
            let q = Queue::new(first.device())?;
            let mut step = DeviceArray::zeroed(&q, N)?;
            q.launch(N, increment(&mut step))?;
            q.launch(N, add(&step, &mut sum))?;
            assert!(total(&q) <= 4 * BLOCK);
        }
        assert_eq!(sum.to_vec()?, [1000; N]);
        assert!(device.counts().peak_device_bytes <= 4 * BLOCK);
        Ok(())
    });
}

#[test]
fn pooled_blocks_make_way_for_another_size() {
    check(|lab| {
        let (_, q) = lab.with_room_for(8)?;
        drop(DeviceArray::<u32>::zeroed(&q, N)?);
        assert_eq!(q.device().memory().pooled, BLOCK);
        let _whole = DeviceArray::<u32>::zeroed(&q, 8 * N)?;
        assert_eq!(q.device().memory().pooled, 0);
        Ok(())
    });
}

#[test]
fn a_block_counts_against_the_limit_until_the_drivers_free_returns() {
    check(|lab| {
        let (device, q) = lab.open(discrete().free_waits_for_idle(true))?;
        q.device().set_memory_limit(4 * BLOCK);
        let (mut busy, a) = (DeviceArray::zeroed(&q, N)?, DeviceArray::<u32>::zeroed(&q, 2 * N)?);
        device.pause();
        q.launch(N, increment(&mut busy))?;
        drop(a);
        let pooled = thread::scope(|scope| {
            let other_size = scope.spawn(|| DeviceArray::<u32>::zeroed(&q, 3 * N));
            eventually("the driver is freeing", || device.counts().calls(Free) > 0);
            dawdle();
            let pooled = q.device().memory().pooled;
            device.resume();
            other_size.join().unwrap().map(|_| pooled)
        })?;
        assert_eq!((pooled, device.counts().peak_device_bytes), (2 * BLOCK, 4 * BLOCK));
        Ok(())
    });
}

#[test]
fn memory_behind_a_closed_gate_is_not_waited_for() {
    check(|lab| {
        let ((_, q), gate) = (lab.with_room_for(2)?, Gate::new());
        let (mut a, b) = (DeviceArray::zeroed(&q, N)?, DeviceArray::<u32>::zeroed(&q, N)?);
        q.command().after(&gate.event()).launch(N, increment(&mut a))?;
        // An empty use holds nothing.
        q.command().after(&gate.event()).prefetch(&b.slice(..0))?;
        drop((a, b));
        let words = [&format!("{BLOCK} more"), "gate"];
        expect_error(DeviceArray::<u32>::zeroed(&q, 2 * N), ErrorKind::OutOfMemory, &words);
        gate.open();
        DeviceArray::<u32>::zeroed(&q, 2 * N).map(drop)
    });
}

#[test]
fn allocation_waits_for_work_on_another_device() {
    check(|lab| {
        let ((_, q), (slow, other)) = (lab.with_room_for(1)?, lab.open(discrete())?);
        let mut a = DeviceArray::zeroed(&q, N)?;
        slow.pause();
        let long = other.launch(1, increment(&mut DeviceArray::zeroed(&other, 1)?))?;
        let user = q.command().after(&long).launch(N, increment(&mut a))?;
        drop(a);
        thread::scope(|scope| {
            let allocation = scope.spawn(|| DeviceArray::<u32>::zeroed(&q, N));
            dawdle();
            slow.resume();
            assert_eq!(allocation.join().unwrap()?.to_vec()?, [0; N]);
            user.wait()
        })
    });
}

#[test]
fn allocation_waits_for_the_host_tasks_of_a_pipeline() {
    check(|lab| {
        let (_, q) = lab.with_room_for(1)?;
        let mut sum = HostArray::zeroed(&q, N)?;
        for _ in 0..5 {
            let mut step = DeviceArray::zeroed(&q, N)?;
            let mut input = HostArray::zeroed(&q, N)?;
            q.host_task(&mut input, |input| {
                dawdle();
                input.fill(2);
            })?;
            q.launch(N, add(&input, &mut step))?;
            q.launch(N, add(&step, &mut sum))?;
        }
        assert_eq!(*sum.read()?, [10; N]);
        Ok(())
    });
}

#[test]
fn allocation_under_a_lock_that_a_host_task_needs_gives_up_and_says_why() {
    check(|lab| {
        let ((_, q), lock) = (lab.with_room_for(1)?, Arc::new(Mutex::new(())));
        let (mut input, mut a) = (HostArray::zeroed(&q, N)?, DeviceArray::zeroed(&q, N)?);
        let (held, needed) = (lock.lock().unwrap(), lock.clone());
        q.host_task(&mut input, move |_| drop(needed.lock()))?;
        q.launch(N, add(&input, &mut a))?;
        drop(a);
        let words = [&format!("{BLOCK} more"), "host task"];
        expect_error(DeviceArray::<u32>::zeroed(&q, N), ErrorKind::OutOfMemory, &words);
        drop(held);
        DeviceArray::<u32>::zeroed(&q, N).map(drop)
    });
}
