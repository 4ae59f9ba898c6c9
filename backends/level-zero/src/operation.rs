//! Putting one operation, or one hint, in a stream.

use std::ffi::c_void;

use level_zero_sys::*;
use usm_runtime::driver::{Hint, Location, Operation, Space};
use usm_runtime::{Advice, Result};

use crate::api::{call, check, status};
use crate::kernel::Kernel;
use crate::properties::Properties;
use crate::stream::{MOST_RESIDUE, Slot, Stream};

/// # Safety
///
/// As for `Driver::enqueue`.
pub(crate) unsafe fn enqueue(stream: &Stream, number: u64, operation: Operation<'_>) -> Result<()> {
    let pattern = if let Operation::Fill { pattern, .. } = operation { pattern } else { &[] };
    let residue = match operation {
        Operation::Launch(launch) if launch.kernel.follows_pointers => MOST_RESIDUE,
        _ => (pattern.len() > 1).into(),
    };
    // SAFETY: the caller's promise, and the slot's handles are alive. Either end of a copy may be
    // ordinary host memory. Only compute streams are given fills and launches.
    stream.append_keeping(number, pattern.into(), residue, |slot, pattern| unsafe {
        let Slot { list, signal, count, waits } = slot;
        match operation {
            Operation::Copy { from, to, bytes } => {
                let (to, from) = (to.pointer(), from.pointer::<c_void>());
                call!(zeCommandListAppendMemoryCopy(list, to, from, bytes, signal, count, waits))
            }
            Operation::Fill { to, bytes, .. } => {
                let (to, pattern, width) = (to.pointer(), pattern.as_ptr().cast(), pattern.len());
                call!(zeCommandListAppendMemoryFill(
                    list, to, pattern, width, bytes, signal, count, waits
                ))
            }
            Operation::Launch(launch) => launch.native::<Kernel>()?.launch(&launch, slot),
            Operation::Multiply(_) | Operation::Replay(_) => Err(Operation::foreign()),
        }
    })
}

/// Each sort of advice, with what sets it and what clears it, and the API that has those.
const ADVICE: [(Advice, [ze_memory_advice_t; 2], ze_api_version_t); 3] = [
    (
        Advice::ReadMostly,
        [ZE_MEMORY_ADVICE_SET_READ_MOSTLY, ZE_MEMORY_ADVICE_CLEAR_READ_MOSTLY],
        ZE_API_VERSION_1_0,
    ),
    (
        Advice::PreferDevice,
        [ZE_MEMORY_ADVICE_SET_PREFERRED_LOCATION, ZE_MEMORY_ADVICE_CLEAR_PREFERRED_LOCATION],
        ZE_API_VERSION_1_0,
    ),
    (
        Advice::PreferHost,
        [
            ZE_MEMORY_ADVICE_SET_SYSTEM_MEMORY_PREFERRED_LOCATION,
            ZE_MEMORY_ADVICE_CLEAR_SYSTEM_MEMORY_PREFERRED_LOCATION,
        ],
        ZE_API_VERSION_1_7,
    ),
];

/// Appends a hint, unless the driver has no such thing.
///
/// # Safety
///
/// The list is locked, and the range lies in a shared allocation of its context.
pub(crate) unsafe fn hint(
    list: ze_command_list_handle_t,
    properties: &Properties,
    at: Location,
    bytes: usize,
    hint: Hint,
) -> Result<()> {
    let (device, at) = (properties.device.0, at.pointer::<c_void>());
    let optional = |status, call| match status {
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE => Ok(()),
        _ => check(status, call),
    };
    // SAFETY: the caller's promise.
    unsafe {
        match hint {
            Hint::Migrate(Space::Device) => optional(
                status!(zeCommandListAppendMemoryPrefetch(list, at, bytes)),
                "zeCommandListAppendMemoryPrefetch",
            ),
            // Level Zero prefetches only to the device.
            Hint::Migrate(Space::Host) => Ok(()),
            Hint::Advise(wanted) => {
                let known = ADVICE.iter().filter(|(.., since)| properties.api >= *since);
                let clear = known.clone().filter(|(own, ..)| *own != wanted).map(|row| row.1[1]);
                let set = known.filter(|(own, ..)| *own == wanted).map(|row| row.1[0]);
                clear.chain(set).try_for_each(|advice| {
                    let status =
                        status!(zeCommandListAppendMemAdvise(list, device, at, bytes, advice));
                    optional(status, "zeCommandListAppendMemAdvise")
                })
            }
        }
    }
}
