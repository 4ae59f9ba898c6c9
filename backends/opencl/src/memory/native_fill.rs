//! A way round a fault of PoCL 7.1, whose `clEnqueueSVMMemFill` crashes on memory that is not from
//! `clSVMAlloc`. The fill is a native kernel instead: a host function that runs in its queue's order.

use std::ffi::c_void;
use std::ptr;

use opencl3::command_queue::enqueue_native_kernel;
use opencl3::device::{CL_EXEC_NATIVE_KERNEL, Device};
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use usm_runtime::driver::Location;
use usm_runtime::{Result, cpu};

use super::ALIGNMENT;
use crate::context::Context;
use crate::failed;
use crate::stream::Slot;

#[derive(Clone, Copy)]
struct Fill {
    to: Location,
    bytes: usize,
    pattern: [u8; ALIGNMENT],
    width: usize,
}

pub(super) fn is_offered(context: &Context) -> Result<bool, ClError> {
    Ok(Device::new(context.device).execution_capabilities()? & CL_EXEC_NATIVE_KERNEL != 0)
}

/// # Safety
///
/// As for `Driver::enqueue`, and the host can write the destination.
pub(super) unsafe fn enqueue(
    slot: Slot<'_>,
    to: Location,
    pattern: &[u8],
    bytes: usize,
) -> Result<Event> {
    let mut fill = Fill { to, bytes, pattern: [0; ALIGNMENT], width: pattern.len() };
    fill.pattern[..pattern.len()].copy_from_slice(pattern);
    let (queue, (count, after)) = (slot.queue.get(), slot.list());
    let (start, size) = ((&raw mut fill).cast(), size_of::<Fill>());
    // SAFETY: the driver copies the arguments, which name no buffer, and gives that copy to `perform`.
    unsafe {
        enqueue_native_kernel(
            queue,
            Some(perform),
            start,
            size,
            0,
            ptr::null(),
            ptr::null(),
            count,
            after,
        )
    }
    .map(Event::new)
    .map_err(failed("clEnqueueNativeKernel"))
}

unsafe extern "C" fn perform(arguments: *mut c_void) {
    // SAFETY: these are the bytes of a `Fill`, whose destination is this command's until it ends.
    unsafe {
        let Fill { to, bytes, pattern, width } = arguments.cast::<Fill>().read_unaligned();
        cpu::fill(cpu::bytes_mut(to, bytes), &pattern[..width]);
    }
}
