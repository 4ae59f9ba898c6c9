//! Programs that keep the rules, and need no kernel.

use std::ptr::null_mut;
use std::time::Duration;

use level_zero_sys::*;

use crate::child::passes;
use crate::rig::{COMPUTE, COPY, NONE, Rig, read};

const ASYNCHRONOUS: u32 = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;

#[test]
fn seeing_the_last_event_of_a_chain_frees_all_that_it_used() {
    let run = passes(&[], |rig| {
        let (compute, copy, filled, copied) =
            (rig.list(COMPUTE), rig.list(COPY), rig.event(), rig.event());
        let (memory, mut result) = (rig.memory(3 << 16), vec![0u16; 3 << 15]);
        for round in 0..3 {
            rig.fill(compute, memory, &[round, 7], 3 << 16, filled, &[]);
            rig.copy(copy, result.as_mut_ptr().cast(), memory, 3 << 16, copied, &[filled]);
            rig.wait(copied);
            assert!(result.iter().all(|value| value.to_ne_bytes() == [round, 7]));
            ok!(rig.zeEventHostReset(filled));
            ok!(rig.zeEventHostReset(copied));
        }
        let advice = ZE_MEMORY_ADVICE_BIAS_CACHED;
        ok!(rig.zeCommandListAppendMemAdvise(compute, rig.device, memory, 8, advice));
        rig.drain(compute);
        rig.free(memory);
        ok!(rig.zeCommandListDestroy(compute));
    });
    for (name, count) in [("zeEventHostReset", 6), ("copy:pageable", 3), ("advice:bias-cached", 1)]
    {
        assert!(run.as_ref().is_none_or(|run| run.calls[name] == count), "{name}");
    }
}

/// Which of two fills of one byte ran last, when both became ready at once.
fn last_of_two(rig: &Rig, flags: u32, has_barrier: bool) -> u8 {
    let (list, byte, mut gate) =
        (rig.list_with(COMPUTE, flags, ASYNCHRONOUS), rig.host(1), rig.event());
    ok!(rig.zeCommandListAppendWaitOnEvents(list, 1, &mut gate));
    rig.fill(list, byte, &[1], 1, NONE, &[]);
    if has_barrier {
        ok!(rig.zeCommandListAppendBarrier(list, NONE, 0, null_mut()));
    }
    rig.fill(list, byte, &[2], 1, NONE, &[]);
    rig.signal(rig.list(COPY), gate);
    rig.drain(list);
    read(byte)
}

#[test]
fn commands_run_out_of_order_unless_something_orders_them() {
    let in_order = ZE_COMMAND_QUEUE_FLAG_IN_ORDER;
    passes(&[], |rig| {
        assert_eq!(last_of_two(rig, 0, false), 1);
        assert_eq!(last_of_two(rig, 0, true), 2);
        assert_eq!(last_of_two(rig, in_order, false), 2);
    });
    passes(&[("API", "1.3")], |rig| assert_eq!(last_of_two(rig, in_order, false), 1));
}

#[test]
fn a_command_overtakes_one_that_waits() {
    passes(&[], |rig| {
        let (list, [gate, held, free]) = (rig.list(COMPUTE), [(); 3].map(|()| rig.event()));
        rig.fill(list, rig.memory(1), &[1], 1, held, &[gate]);
        rig.fill(list, rig.memory(1), &[2], 1, free, &[]);
        rig.wait(free);
        assert_eq!(ze!(rig.zeEventHostSynchronize(held, 1_000_000)), ZE_RESULT_NOT_READY);
        rig.signal(list, gate);
        ok!(rig.zeEventHostSynchronize(held, u64::MAX));
    });
}

#[test]
fn a_synchronous_list_has_finished_when_an_append_returns() {
    passes(&[], |rig| {
        let (list, memory) =
            (rig.list_with(COPY, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), rig.host(4));
        assert_ne!(read::<u32>(memory), 0, "new memory holds junk");
        rig.fill(list, memory, &[3], 4, NONE, &[]);
        assert_eq!(read::<[u8; 4]>(memory), [3; 4]);
        rig.free(memory);
    });
}

#[test]
fn memory_runs_out_and_comes_back() {
    passes(&[("MEMORY", "1000"), ("MAX_ALLOCATION", "100")], |rig| {
        let large = rig.try_memory(950, true).unwrap();
        assert_eq!(rig.try_memory(51, false), Err(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY));
        rig.free(large);
        assert!(rig.try_memory(1000, true).is_ok());
    });
}

#[test]
fn the_timer_of_a_discrete_device_soon_wraps() {
    passes(&[], |rig| {
        let properties = tagged!(ze_device_properties_t, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2);
        let properties = get!(rig.zeDeviceGetProperties(rig.device), properties);
        let valid = (1 << properties.timestampValidBits) - 1;
        let first: u64 = get!(rig.zeDeviceGetGlobalTimestamps(rig.device, &mut 0));
        std::thread::sleep(Duration::from_millis(50));
        let (list, to) = (rig.list(COMPUTE), rig.host(8));
        ok!(rig.zeCommandListAppendWriteGlobalTimestamp(list, to.cast(), NONE, 0, null_mut()));
        rig.drain(list);
        let second = read::<u64>(to);
        assert!(second & valid < first & valid);
        let seconds =
            (second.wrapping_sub(first) & valid) as f64 / properties.timerResolution as f64;
        assert!((0.05..60.0).contains(&seconds), "{seconds}");
    });
}

#[test]
fn a_long_chain_completes_and_then_the_driver_is_idle() {
    let processor_time = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a live `timespec`.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    passes(&[], |rig| {
        let list = rig.list_with(COMPUTE, ZE_COMMAND_QUEUE_FLAG_IN_ORDER, ASYNCHRONOUS);
        let memory = rig.host(4);
        (1..=200_000u32).for_each(|n| rig.fill(list, memory, &n.to_ne_bytes(), 4, NONE, &[]));
        rig.drain(list);
        assert_eq!(read::<u32>(memory), 200_000);
        rig.free(memory);
        let start = processor_time();
        std::thread::sleep(Duration::from_millis(300));
        assert!(processor_time() - start < Duration::from_millis(30));
    });
}
