//! Every command but a launch.

use level_zero_sys::*;

use super::list::{Events, append};
use crate::abi::Many;
use crate::report::{Outcome, call, note, require, violation};
use crate::schedule::{Order, Request};
use crate::state::Id;
use crate::worker::Work;

/// The members of `ze_memory_advice_t`, in order.
const ADVICE: [&str; 10] = [
    "advice:set-read-mostly",
    "advice:clear-read-mostly",
    "advice:set-preferred-location",
    "advice:clear-preferred-location",
    "advice:set-non-atomic-mostly",
    "advice:clear-non-atomic-mostly",
    "advice:bias-cached",
    "advice:bias-uncached",
    "advice:set-system-memory-preferred-location",
    "advice:clear-system-memory-preferred-location",
];

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListAppendBarrier(
    list: Id,
    signal: Id,
    count: u32,
    waits: Many<Id>,
) -> ze_result_t {
    call("zeCommandListAppendBarrier", || {
        // SAFETY: the count is that of the array.
        let events = unsafe { Events::new(signal, count, waits) };
        // A barrier that is given events waits for those alone.
        let order = if count == 0 { Order::Barrier } else { Order::Gate };
        append(list, events, |_, _| Request { order, ..Request::default() })
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListAppendWaitOnEvents(
    list: Id,
    count: u32,
    waits: Many<Id>,
) -> ze_result_t {
    call("zeCommandListAppendWaitOnEvents", || {
        require!(count > 0, "the number of events is zero");
        // SAFETY: the count is that of the array.
        let events = unsafe { Events::new(Id::NULL, count, waits) };
        append(list, events, |_, _| Request { order: Order::Gate, ..Request::default() })
    })
}

// The specification does not make the signal follow earlier commands.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListAppendSignalEvent(list: Id, event: Id) -> ze_result_t {
    call("zeCommandListAppendSignalEvent", || {
        append(list, Events { signal: Some(event), waits: Vec::new() }, |_, _| Request::default())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListAppendMemoryCopy(
    list: Id,
    to: usize,
    from: usize,
    size: usize,
    signal: Id,
    count: u32,
    waits: Many<Id>,
) -> ze_result_t {
    call("zeCommandListAppendMemoryCopy", || {
        // SAFETY: the count is that of the array.
        let events = unsafe { Events::new(signal, count, waits) };
        require!(size > 0, "the size is zero");
        append(list, events, |state, list| {
            let ends = [to, from].map(|start| state.heap.find(list.context, start, size));
            require!(to.abs_diff(from) >= size, "the source and the destination overlap");
            if ends.iter().any(Option::is_none) {
                note("copy:pageable");
            }
            let uses = ends.iter().flatten().map(|allocation| allocation.id).collect();
            Request { work: Work::Copy { to, from, size }, uses, ..Request::default() }
        })
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListAppendMemoryFill(
    list: Id,
    to: usize,
    pattern: Many<u8>,
    width: usize,
    size: usize,
    signal: Id,
    count: u32,
    waits: Many<Id>,
) -> ze_result_t {
    call("zeCommandListAppendMemoryFill", || {
        // SAFETY: the count is that of the array.
        let events = unsafe { Events::new(signal, count, waits) };
        require!(size > 0, "the size is zero");
        require!(width.is_power_of_two(), "a pattern of {width} bytes is no power of two");
        require!(
            size.is_multiple_of(width),
            "{size} bytes are no multiple of the pattern's {width}"
        );
        require!(to.is_multiple_of(width), "{to:#x} is not aligned to the pattern's {width} bytes");
        append(list, events, |state, list| {
            let widest = list.engine.widest_pattern;
            require!(
                width <= widest,
                "a pattern of {width} bytes is wider than the engine's {widest}"
            );
            // SAFETY: the width is that of the pattern.
            let pattern = unsafe { pattern.read(width) }.to_vec();
            let uses = vec![state.heap.holder(list.context, to, size).id];
            Request { work: Work::Fill { to, pattern, size }, uses, ..Request::default() }
        })
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListAppendWriteGlobalTimestamp(
    list: Id,
    to: usize,
    signal: Id,
    count: u32,
    waits: Many<Id>,
) -> ze_result_t {
    call("zeCommandListAppendWriteGlobalTimestamp", || {
        // SAFETY: the count is that of the array.
        let events = unsafe { Events::new(signal, count, waits) };
        require!(to.is_multiple_of(8), "{to:#x} is not aligned to 8 bytes");
        append(list, events, |state, list| {
            let uses = vec![state.heap.holder(list.context, to, 8).id];
            Request { work: Work::Timestamp { to }, uses, ..Request::default() }
        })
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListAppendMemoryPrefetch(
    list: Id,
    start: usize,
    size: usize,
) -> ze_result_t {
    call("zeCommandListAppendMemoryPrefetch", || hint(list, start, size))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListAppendMemAdvise(
    list: Id,
    device: Id,
    start: usize,
    size: usize,
    advice: ze_memory_advice_t,
) -> ze_result_t {
    call("zeCommandListAppendMemAdvise", || {
        device.require_device();
        note(
            ADVICE
                .get(advice as usize)
                .unwrap_or_else(|| violation!("there is no advice {advice}")),
        );
        hint(list, start, size)
    })
}

/// A hint does nothing here, but uses its allocation as any command does.
fn hint(list: Id, start: usize, size: usize) -> Outcome {
    require!(size > 0, "the size is zero");
    append(list, Events::default(), |state, list| Request {
        uses: vec![state.heap.holder(list.context, start, size).id],
        ..Request::default()
    })
}
