//! The host's memory: what is reported, what stays idle, and what happens when it runs out.

use usm::prelude::*;

use crate::lab::*;

const MIB: usize = 1 << 20;

#[test]
fn host_and_pinned_memory_are_reported() {
    check(|lab| {
        let ((_, q), gate) = (lab.open(discrete())?, Gate::new());
        let (_kept, idle) =
            (HostArray::<u32>::zeroed(&q, N)?, HostArray::<u32>::zeroed(&q, 4 * N)?);
        q.command().after(&gate.event()).fill(&mut SharedArray::zeroed(&q, 2 * N)?, 1u32)?;
        drop(idle);
        let host = q.device().memory().host;
        let blocks = [host.live, host.pending, host.pooled, host.pinned].map(|bytes| bytes / BLOCK);
        assert_eq!(blocks, [1, 2, 4, 7]);
        gate.open();
        q.wait()
    });
}

#[test]
fn idle_blocks_go_back_to_the_driver_unasked() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        drop((DeviceArray::<u8>::zeroed(&q, 4 * MIB)?, HostArray::<u8>::zeroed(&q, 4 * MIB)?));
        let pooled = || [q.device().memory().pooled, q.device().memory().host.pooled];
        assert_eq!(pooled(), [4 * MIB; 2]);
        eventually("the pools are empty", || pooled() == [0; 2]);
        assert!(device.counts().device_bytes + device.counts().host_bytes < MIB);
        Ok(())
    });
}

#[test]
fn arrays_of_ever_new_sizes_leave_a_bounded_pool() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        for step in 1..=24 {
            drop(SharedArray::<u8>::zeroed(&q, 2 * step * MIB)?);
        }
        // Idle blocks would all go in the end, and these are far too few to have been all.
        let settled = std::cell::Cell::new(0);
        eventually("frees end", || settled.replace(device.counts().host_bytes) <= 260 * MIB);
        assert!(settled.get() > 100 * MIB, "{} bytes are kept", settled.get());
        Ok(())
    });
}

#[test]
fn only_a_host_array_needs_pinned_memory() {
    check(|lab| {
        let (_, q) = lab.open(discrete().pinned_limit(8 * MIB))?;
        const LEN: usize = 4 * MIB;
        let _most = HostArray::<u8>::zeroed(&q, 7 * MIB)?;
        let (mut shared, mut own) = (SharedArray::zeroed(&q, LEN)?, DeviceArray::zeroed(&q, LEN)?);
        shared.write()?.fill(1);
        q.upload(&vec![2; LEN], &mut own)?;
        q.launch(LEN, add(&own, &mut shared))?;
        assert!(shared.read()?.iter().all(|&x| x == 3) && own.to_vec()?.iter().all(|&x| x == 2));
        let host = q.device().memory().host;
        assert!(host.live >= 23 * MIB && host.pinned <= 8 * MIB, "{host:?}");
        expect_error(
            HostArray::<u32>::zeroed(&q, LEN),
            ErrorKind::OutOfMemory,
            &["can pin no more"],
        );
        Ok(())
    });
}

/// A queue on a device that can give all of its `memory` to one array.
fn device_with(lab: &Lab, memory: usize, is_integrated: bool) -> usm::Result<Queue> {
    let device = discrete().memory(memory).info(|info| {
        (info.is_integrated, info.max_allocation) = (is_integrated, memory);
    });
    Ok(lab.open(device)?.1)
}

#[test]
fn an_integrated_device_and_the_host_have_one_budget() {
    check_alone(|lab| {
        // Only a host array is zeroed at once, so it is the small one. The two do not fit together.
        const SMALL: usize = 64 * MIB;
        let ram = Device::select("host")?.total_memory();
        let (apart, integrated) = (device_with(lab, ram, false)?, device_with(lab, ram, true)?);
        let most = ram - SMALL / 2;
        let _in_its_own_memory = DeviceArray::<u8>::zeroed(&apart, most)?;
        let in_ram = DeviceArray::<u8>::zeroed(&integrated, most)?;
        for q in [&apart, &integrated] {
            expect_error(
                HostArray::<u8>::zeroed(q, SMALL),
                ErrorKind::OutOfMemory,
                &["host's RAM"],
            );
        }
        drop(in_ram);
        let held = HostArray::<u8>::zeroed(&apart, SMALL)?;

        // One device's allocation also waits for a task that holds another's memory.
        apart.host_task(&held, |_| dawdle())?;
        drop(held);
        DeviceArray::<u8>::zeroed(&integrated, most).map(drop)
    });
}

#[test]
fn ram_that_another_device_is_just_freeing_is_found() {
    check_alone(|lab| {
        const BYTES: usize = 8 * MIB;
        let ram = Device::select("host")?.total_memory();
        let _all_but_one_block =
            DeviceArray::<u8>::zeroed(&device_with(lab, ram, true)?, ram - BYTES * 3 / 2)?;
        // These keep no such block idle. Its free runs on another thread, and may end at any step
        // of the search that follows it.
        let queues = [device_with(lab, BYTES, true)?, device_with(lab, BYTES, true)?];
        for q in queues.iter().cycle().take(200) {
            drop(DeviceArray::<u8>::zeroed(q, BYTES)?);
        }
        Ok(())
    });
}
