//! Violations that need no kernel.

use std::ptr::null_mut;
use std::time::Duration;

use level_zero_sys::*;

use crate::child::{caught, caught_with};
use crate::rig::{COMPUTE, COPY, NONE, Rig};

#[test]
fn a_free_in_flight_is_caught_however_early_the_command_ran() {
    caught("zeMemFree: the allocation is in use by a zeCommandListAppendMemoryFill", |rig| {
        let memory = rig.memory(8);
        rig.fill(rig.list(COMPUTE), memory, &[1], 8, rig.event(), &[]);
        std::thread::sleep(Duration::from_millis(50));
        rig.free(memory);
    });
    caught("in use by a zeCommandListAppendMemoryPrefetch", |rig| {
        let memory = rig.memory(8);
        ok!(rig.zeCommandListAppendMemoryPrefetch(rig.list(COMPUTE), memory, 8));
        rig.free(memory);
    });
}

#[test]
fn a_later_command_shows_nothing_of_one_that_it_need_not_follow() {
    let free_after = |flags, append: fn(&Rig, _, _)| {
        move |rig: &Rig| {
            let list = rig.list_with(COMPUTE, flags, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
            let (memory, event) = (rig.memory(8), rig.event());
            rig.copy(list, rig.host(8), memory, 8, NONE, &[]);
            append(rig, list, event);
            rig.wait(event);
            rig.free(memory);
        }
    };
    let words = "in use by a zeCommandListAppendMemoryCopy";
    caught(words, free_after(0, Rig::signal));
    caught_with(&[("API", "1.3")], words, free_after(ZE_COMMAND_QUEUE_FLAG_IN_ORDER, Rig::signal));
    let barrier_with_events = |rig: &Rig, list, event| {
        let mut other = rig.event();
        rig.signal(rig.list(COPY), other);
        ok!(rig.zeCommandListAppendBarrier(list, event, 1, &mut other));
    };
    caught(words, free_after(0, barrier_with_events));
}

#[test]
fn bad_frees_are_caught() {
    caught("has been freed", |rig| {
        let memory = rig.memory(8);
        rig.free(memory);
        rig.memory(8);
        rig.free(memory);
    });
    caught("not the start", |rig| rig.free(rig.memory(8).wrapping_byte_add(4)));
    caught("in no allocation", |rig| rig.free([0u8; 8].as_mut_ptr().cast()));
    caught("another context", |rig| ok!(rig.zeMemFree(rig.new_context(), rig.memory(8))));
}

#[test]
fn commands_out_of_bounds_are_caught() {
    let copy = |to: usize, from: isize| {
        move |rig: &Rig| {
            let from = rig.memory(16).wrapping_byte_offset(from);
            rig.copy(rig.list(COPY), rig.memory(to), from, 16, NONE, &[]);
        }
    };
    for (to, from) in [(15, 0), (16, 1), (16, -1)] {
        caught("out of bounds", copy(to, from));
    }
    caught("out of bounds", |rig| rig.fill(rig.list(COPY), rig.memory(8), &[1], 9, NONE, &[]));
    caught("out of bounds", |rig| {
        ok!(rig.zeCommandListAppendMemoryPrefetch(rig.list(COPY), rig.memory(8), 9))
    });
    caught("out of bounds", |rig| {
        ok!(rig.zeCommandListAppendMemAdvise(rig.list(COPY), rig.device, rig.memory(8), 9, 0));
    });
    for (words, offset) in [("out of bounds", 8), ("not aligned", 4)] {
        caught(words, |rig| {
            let (list, to) = (rig.list(COMPUTE), rig.host(12).wrapping_byte_add(offset).cast());
            ok!(rig.zeCommandListAppendWriteGlobalTimestamp(list, to, NONE, 0, null_mut()));
        });
    }
    caught("overlap", |rig| {
        let memory = rig.memory(16);
        rig.copy(rig.list(COPY), memory, memory.wrapping_byte_add(7), 8, NONE, &[]);
    });
    caught("has been freed", |rig| {
        let memory = rig.memory(1 << 20);
        rig.free(memory);
        rig.copy(rig.list(COPY), rig.host(8), memory, 8, NONE, &[]);
    });
}

#[test]
fn bad_fills_are_caught() {
    for (words, engine, offset, width, size) in [
        ("no power of two", COMPUTE, 0, 3, 6),
        ("wider than the engine's 1", COPY, 0, 2, 4),
        ("no multiple", COMPUTE, 0, 4, 6),
        ("not aligned", COMPUTE, 2, 4, 4),
        ("the size is zero", COMPUTE, 0, 4, 0),
    ] {
        caught(words, |rig| {
            let to = rig.memory(8).wrapping_byte_add(offset);
            rig.fill(rig.list(engine), to, &vec![1; width], size, NONE, &[]);
        });
    }
}

#[test]
fn bad_sizes_are_caught() {
    caught("the size is zero", |rig| _ = rig.memory(0));
    caught("the size is zero", |rig| {
        rig.copy(rig.list(COPY), rig.host(8), rig.host(8), 0, NONE, &[])
    });
    caught("the number of events is zero", |rig| _ = rig.pool(0, 0));
    caught_with(&[("MAX_ALLOCATION", "64")], "over maxMemAllocSize", |rig| _ = rig.memory(65));
    caught_with(&[("MAX_ALLOCATION", "64")], "over maxMemAllocSize", |rig| _ = rig.host(65));
}

#[test]
fn misused_events_are_caught() {
    caught("signalled again without a reset", |rig| {
        let (list, event) = (rig.list(COMPUTE), rig.event());
        rig.signal(list, event);
        rig.wait(event);
        rig.signal(list, event);
    });
    for end in [Loader::zeEventHostReset, Loader::zeEventDestroy] {
        // SAFETY: the event is a live one.
        let end = |rig: &Rig, event| _ = unsafe { end(&rig.api, event) };
        caught("the event is in use by a zeCommandListAppendSignalEvent", |rig| {
            let event = rig.event();
            rig.signal(rig.list(COMPUTE), event);
            end(rig, event);
        });
        caught("the event is in use by a zeCommandListAppendMemoryFill", |rig| {
            let (list, event) = (rig.list(COMPUTE), rig.event());
            rig.signal(list, event);
            rig.fill(list, rig.memory(8), &[1], 8, NONE, &[event]);
            rig.wait(event);
            end(rig, event);
        });
    }
    caught("not from a host-visible pool", |rig| {
        _ = ze!(rig.zeEventQueryStatus(rig.event_in(rig.pool(0, 1), 0)))
    });
    caught("outside a pool", |rig| _ = rig.event_in(rig.pool(0, 1), 1));
    caught("another event's", |rig| _ = [rig.pool(0, 2); 2].map(|pool| rig.event_in(pool, 1)));
    caught("waits for its own event", |rig| {
        let event = rig.event();
        rig.fill(rig.list(COMPUTE), rig.memory(8), &[1], 8, event, &[event]);
    });
}

#[test]
fn destroying_what_is_in_use_is_caught() {
    let busy = |rig: &Rig| {
        let list = rig.list(COMPUTE);
        rig.signal(list, rig.event());
        list
    };
    caught("the list is in use", |rig| ok!(rig.zeCommandListDestroy(busy(rig))));
    caught("the list is in use", |rig| ok!(rig.zeCommandListReset(busy(rig))));
    caught("its list", |rig| {
        busy(rig);
        ok!(rig.zeContextDestroy(rig.context));
    });
    caught("its event", |rig| {
        let pool = rig.pool(0, 1);
        rig.event_in(pool, 0);
        ok!(rig.zeEventPoolDestroy(pool));
    });
}

#[test]
fn bad_descriptions_and_handles_are_caught() {
    caught("the stype of a ze_context_desc_t is 0x0", |rig| {
        let _: ze_context_handle_t = get!(rig.zeContextCreate(rig.driver, &Default::default()));
    });
    caught("the stype of a ze_command_queue_group_properties_t", |rig| {
        let _: ze_command_queue_group_properties_t =
            get!(rig.zeDeviceGetCommandQueueGroupProperties(rig.device, &mut 1));
    });
    caught("flags is 0x10", |rig| _ = rig.pool(0x10, 1));
    caught_with(&[("PROFILE", "integrated")], "no queue 0 in group 1", |rig| _ = rig.list(COPY));
    caught("is not a live event", |rig| {
        let event = rig.event();
        ok!(rig.zeEventDestroy(event));
        rig.wait(event);
    });
}

/// Has two threads repeat a call on one handle, for long enough that they meet.
pub(crate) fn contend<T>(handle: *mut T, call: impl Fn(*mut T) + Sync) {
    let (handle, start) = (handle.expose_provenance(), std::time::Instant::now());
    let repeat = || {
        while start.elapsed() < Duration::from_secs(60) {
            call(std::ptr::with_exposed_provenance_mut(handle));
        }
    };
    std::thread::scope(|scope| _ = [scope.spawn(repeat), scope.spawn(repeat)]);
}

#[test]
fn two_threads_in_one_list_are_caught() {
    caught("two threads are in list", |rig| {
        contend(rig.list(COMPUTE), |list| {
            ok!(rig.zeCommandListAppendBarrier(list, NONE, 0, null_mut()))
        });
    });
}
