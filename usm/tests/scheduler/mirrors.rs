//! What moves between a shared array's copies, and how mirrors take turns in a small device.

use std::thread;

use usm::Result;
use usm::prelude::*;
use usm_simulated::Logged::{Fill, ToDevice, ToHost};

use crate::lab::*;

#[test]
fn only_stale_bytes_move_and_zeros_are_written_only_if_read() {
    #[kernel]
    fn store(y: &mut u32) {
        *y = 5;
    }

    check(|lab| {
        let (device, q) = lab.open(discrete().logged())?;
        let mut a = SharedArray::<u32>::zeroed(&q, 100)?;
        q.launch(30, store(&mut a.slice_mut(..30)))?;
        q.launch(100, increment(&mut a))?;
        a.slice_mut(10..17).write()?.fill(0);
        q.launch(100, increment(&mut a))?;
        q.launch(100, increment(&mut a))?;
        assert_eq!(*a.slice(9..11).read()?, [8, 2]);
        assert_eq!(a.to_vec()?[29..31], [8, 3]);
        let mut log = device.log();
        log.retain(|entry| matches!(entry, Fill(_) | ToDevice(_) | ToHost(_)));
        assert_eq!(log, [Fill(280), ToHost(28), ToDevice(28), ToHost(8), ToHost(36), ToHost(356)]);
        Ok(())
    });
}

#[test]
fn shared_arrays_take_turns_in_room_for_two() {
    check(|lab| {
        let (_, q) = lab.with_room_for(2)?;
        let arrays = (0..5).map(|i| SharedArray::from_slice(&q, &[i; N]));
        let (mut arrays, mut model) = (arrays.collect::<Result<Vec<_>>>()?, [0, 1, 2, 3, 4]);
        for step in 0..60 {
            let (from, to) = (step % 5, (step % 5 + 1 + step % 3) % 5);
            let [x, y] = arrays.get_disjoint_mut([from, to]).unwrap();
            q.launch(N, add(&*x, y))?;
            model[to] += model[from];
        }
        for (array, value) in arrays.iter().zip(model) {
            assert_eq!(array.to_vec()?, [value; N]);
        }
        Ok(())
    });
}

#[test]
fn a_command_whose_mirrors_cannot_fit_fails_alone() {
    check(|lab| {
        let (_, q) = lab.with_room_for(1)?;
        let (mut a, mut b) = (SharedArray::zeroed(&q, N)?, SharedArray::zeroed(&q, N)?);
        q.launch(N, increment(&mut a))?;
        expect_error(q.launch(N, add(&a, &mut b))?.wait(), ErrorKind::OutOfMemory, &[]);
        // A device array pushes the mirror out.
        drop(DeviceArray::<u32>::zeroed(&q, N)?);
        assert_eq!(a.to_vec()?, [1; N]);
        a.ptr(q.device())?;
        expect_error(DeviceArray::<u32>::zeroed(&q, N), ErrorKind::OutOfMemory, &[]);
        Ok(())
    });
}

#[test]
fn a_command_does_not_wait_for_the_pending_block_that_it_holds_itself() {
    check(|lab| {
        let ((_, q), gate) = (lab.with_room_for(1)?, Gate::new());
        let (a, mut b) = (DeviceArray::zeroed(&q, N)?, SharedArray::zeroed(&q, N)?);
        let event = q.command().after(&gate.event()).launch(N, add(&a, &mut b))?;
        drop(a);
        gate.open();
        expect_error(event.wait(), ErrorKind::OutOfMemory, &[]);
        q.fill(&mut b, 3)?;
        assert_eq!(b.to_vec()?, [3; N]);
        Ok(())
    });
}

#[test]
fn two_threads_that_evict_each_others_mirror_both_finish() {
    check(|lab| {
        let (device, first) = lab.with_room_for(1)?;
        let work = || {
            let q = Queue::new(first.device())?;
            let mut a = SharedArray::zeroed(&q, N)?;
            (0..200).try_for_each(|_| q.launch(N, increment(&mut a)).map(drop))?;
            assert_eq!(a.to_vec()?, [200; N]);
            Ok(())
        };
        thread::scope(|scope| {
            [scope.spawn(work), scope.spawn(work)].into_iter().try_for_each(|t| t.join().unwrap())
        })
        .map(|()| assert_eq!(device.counts().peak_device_bytes, BLOCK))
    });
}

#[test]
fn a_held_use_does_not_keep_a_mirror_from_eviction() {
    check(|lab| {
        let ((_, q), gate) = (lab.with_room_for(1)?, Gate::new());
        let (mut a, mut b) = (SharedArray::zeroed(&q, N)?, SharedArray::zeroed(&q, N)?);
        q.launch(N, increment(&mut a))?;
        q.command().after(&gate.event()).launch(N, increment(&mut a))?;
        q.launch(N, increment(&mut b))?.wait()?;
        gate.open();
        assert_eq!((a.to_vec()?, b.to_vec()?), (vec![2; N], vec![1; N]));
        Ok(())
    });
}

#[test]
fn an_evicted_mirrors_write_back_is_ordered_before_later_writes() {
    check(|lab| {
        for on_the_host in [false, true] {
            let ((device, q), (_, other)) = (lab.with_room_for(1)?, lab.open(discrete())?);
            let (mut a, mut b) = (SharedArray::zeroed(&q, N)?, SharedArray::zeroed(&q, N)?);
            q.launch(N, increment(&mut a))?.wait()?;
            device.pause();
            q.launch(N, increment(&mut b))?;
            eventually("the write-back starts", || device.counts().bytes_to_host == BLOCK);
            let overwrite = match on_the_host {
                true => q.upload(&[9; N], &mut a)?,
                false => other.fill(&mut a, 9)?,
            };
            dawdle();
            assert!(!overwrite.is_complete());
            device.resume();
            assert_eq!((a.to_vec()?, b.to_vec()?), (vec![9; N], vec![1; N]));
        }
        Ok(())
    });
}
