//! When memory is released, and who waits for the driver to free it.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread;

use usm::prelude::*;
use usm_simulated::Call::Free;

use crate::lab::*;

/// The first element of a host array, as the host sees it while kernels work on it.
fn peephole<'a>(array: &'a HostArray<u32>, q: &Queue) -> usm::Result<&'a AtomicU32> {
    let address = array.ptr(q.device())?.addr();
    // SAFETY: the array is in host memory for as long as it is borrowed, and kernels reach it
    // only through cells, which are atomic.
    Ok(unsafe { AtomicU32::from_ptr(std::ptr::with_exposed_provenance_mut(address)) })
}

/// Sets `done`, and runs on until `leave` is set.
#[kernel]
fn linger(done: Ptr<u32>, leave: Ptr<u32>, y: &mut u32) {
    *y += 1;
    // SAFETY: the command declares both arrays.
    unsafe {
        done.as_cell().fetch_add(1);
        while leave.as_cell().fetch_add(0) == 0 {}
    }
}

#[test]
fn an_array_stays_pending_after_its_kernel_has_set_a_done_flag() {
    check(|lab| {
        let (device, simulated) = lab.open(discrete())?;
        device.withhold_reports();
        // On the host the kernel really runs on. The simulated one ends, but is not reported.
        for (q, leaves) in [(Queue::new(&Device::select("host")?)?, 0), (simulated, 1)] {
            let mut done = HostArray::from_slice(&q, &[0])?;
            let mut leave = HostArray::from_slice(&q, &[leaves])?;
            let mut a = DeviceArray::zeroed(&q, N)?;
            let flags = (done.ptr(q.device())?, leave.ptr(q.device())?);
            let command = q.command().writes(&mut done).writes(&mut leave);
            let event = command.launch(1, linger(flags.0, flags.1, &mut a.slice_mut(..1)))?;
            let (done, leave) = (peephole(&done, &q)?, peephole(&leave, &q)?);
            eventually("the flag is set", || done.load(SeqCst) == 1);
            drop(a);
            q.device().trim();
            dawdle();
            let (pending, was_complete) = (q.device().memory().pending, event.is_complete());
            leave.store(1, SeqCst);
            if leaves == 1 {
                device.resume();
            }
            q.wait()?;
            assert_eq!((pending, was_complete, q.device().memory().pending), (BLOCK, false, 0));
        }
        Ok(())
    });
}

#[test]
fn an_array_that_two_queues_read_is_freed_once_after_both() {
    check(|lab| {
        for first_gate in 0..2 {
            let (device, q) = lab.open(discrete())?;
            let (a, mut readers) = (DeviceArray::from_slice(&q, &[2; N])?, Vec::new());
            for _ in 0..2 {
                let (own, gate) = (Queue::new(q.device())?, Gate::new());
                let mut out = DeviceArray::zeroed(&own, N)?;
                own.command().after(&gate.event()).launch(N, add(&a, &mut out))?;
                readers.push((own, gate, out));
            }
            drop(a);
            readers.swap(0, first_gate);
            let mut outputs = Vec::new();
            for (own, gate, out) in readers {
                q.device().trim();
                assert_eq!(device.counts().device_bytes, 3 * BLOCK);
                gate.open();
                own.wait()?;
                assert_eq!(out.to_vec()?, [2; N]);
                outputs.push(out);
            }
            q.device().trim();
            assert_eq!(device.counts().device_bytes, 2 * BLOCK);
        }
        Ok(())
    });
}

#[test]
fn pending_memory_is_released_unaided_where_work_needs_a_flush() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let mut a = DeviceArray::zeroed(&q, N)?;
        device.pause();
        q.launch(N, increment(&mut a))?;
        drop(a);
        assert_eq!(q.device().memory().pending, BLOCK);
        device.resume();
        eventually("nothing is pending", || q.device().memory().pending == 0);
        assert_eq!(device.counts().host_waits, 0);
        Ok(())
    });
}

#[test]
fn a_reused_block_stays_pending_for_its_first_owners_kernel() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let mut a = DeviceArray::zeroed(&q, N)?;
        device.pause();
        q.launch(N, increment(&mut a))?;
        drop(a);
        let b = DeviceArray::<u32>::zeroed(&q, N)?;
        assert_eq!((q.device().memory().live, total(&q)), (BLOCK, BLOCK));
        drop(b);
        q.device().trim();
        assert_eq!((q.device().memory().pending, device.counts().device_bytes), (BLOCK, BLOCK));
        device.resume();
        q.wait()?;
        assert_eq!((q.device().memory().pooled, total(&q)), (BLOCK, BLOCK));
        Ok(())
    });
}

#[test]
fn a_free_waits_for_a_kernel_that_may_reach_every_allocation() {
    #[kernel]
    fn follow(from: Ptr<u32>, out: &mut u32) {
        // SAFETY: the command declares the array.
        *out = unsafe { from.read() };
    }

    check(|lab| {
        let (device, q) = lab.open(discrete().indirect_access_uses_all(true))?;
        let (named, mut out) = (DeviceArray::from_slice(&q, &[7])?, DeviceArray::zeroed(&q, 1)?);
        let unnamed = DeviceArray::<u32>::zeroed(&q, N)?;
        device.pause();
        q.command().reads(&named).launch(1, follow(named.ptr(q.device())?, &mut out))?;
        drop(unnamed);
        let frees = thread::scope(|scope| {
            scope.spawn(|| q.device().trim());
            dawdle();
            let frees = device.counts().calls(Free);
            device.resume();
            frees
        });
        assert!(frees == 0 && device.counts().device_bytes < BLOCK);
        assert_eq!(out.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn a_free_that_waits_for_long_work_delays_neither_drop_nor_submission() {
    check(|lab| {
        let (device, q) = lab.open(discrete().free_waits_for_idle(true))?;
        let (mut a, b) = (DeviceArray::zeroed(&q, N)?, DeviceArray::<u32>::zeroed(&q, N)?);
        let other = DeviceArray::<u32>::zeroed(&q, N)?;
        // The work lasts until the test says so, so a call that waited for it would hang.
        device.pause();
        q.launch(N, increment(&mut a))?;
        drop(b);
        thread::scope(|scope| {
            scope.spawn(|| q.device().trim());
            eventually("the driver is freeing", || device.counts().calls(Free) > 0);
            drop(other);
            (0..10).try_for_each(|_| q.launch(N, increment(&mut a)).map(drop))?;
            q.launch(1, increment(&mut SharedArray::zeroed(&q, 1)?))?;
            assert!(device.counts().device_bytes >= 3 * BLOCK);
            device.resume();
            usm::Result::<()>::Ok(())
        })?;
        assert_eq!(a.to_vec()?, [11; N]);
        Ok(())
    });
}

#[test]
fn a_free_that_waits_for_long_work_does_not_delay_retirement() {
    check(|lab| {
        let (device, q) = lab.open(discrete().free_waits_for_idle(true).memory(4 * BLOCK))?;
        let (mut a, large) = (DeviceArray::zeroed(&q, N)?, DeviceArray::<u32>::zeroed(&q, 2 * N)?);
        device.withhold_reports();
        let short = q.launch(N, increment(&mut a))?;
        eventually("the short kernel has run", || device.counts().commands_waiting == 0);
        device.pause();
        let long = q.launch(N, increment(&mut a))?;
        // More than a quarter of the memory is not kept idle.
        drop(large);
        eventually("the driver is freeing", || device.counts().calls(Free) > 0);
        device.resume_reports();
        eventually("the short kernel retires", || short.is_complete());
        assert_eq!((long.is_complete(), q.device().memory().pooled), (false, 2 * BLOCK));
        device.resume();
        DeviceArray::<u32>::zeroed(&q, 3 * N).map(drop)
    });
}
