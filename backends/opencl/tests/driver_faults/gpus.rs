//! Faults of drivers for GPUs. These trials use only buffers, which is safe on every driver.

use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;

use crate::rig::{Outcome, Trial, report_on_gpus};

/// Whether the kernel gives other values than it does with the way round the fault.
fn differs(device: &Device, source: &str, expected: Vec<u32>) -> Outcome<Option<bool>> {
    let trial = Trial { source, options: "", group: 2, expected };
    assert_eq!(trial.run(device, true)?, trial.expected, "the way round the fault is wrong too");
    Ok(Some(trial.run(device, false)? != trial.expected))
}

#[test]
fn the_negative_of_the_least_short() -> Outcome {
    let source = r#"
        kernel void k(global uint* a) {
            short x = ((global short*)a)[2 * get_global_id(0)] << 15;
            volatile global short* own = (global short*)a + 2 * get_global_id(0);
            *own = x;
            uint negative = 0u - (uint)*own;
            ushort low = negative;
        #if AVOID && defined(cl_nv_pragma_unroll)
            asm("{ .reg .b16 high; mov.b32 {%0, high}, %1; }" : "=h"(low) : "r"(negative));
        #endif
            a[get_global_id(0)] = (int)(short)low;
        }"#;
    report_on_gpus("the least short is widened wrongly once negated", |device| {
        differs(device, source, vec![0, 0xffff_8000])
    })
}

#[test]
fn the_remainder_of_the_least_int() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            uint i = a[get_global_id(0)];
            int x = i << 31, y = 2 * i + 1;
            x = x < 0 ? (int)(0u - (uint)x) : x;
            uint sign = x >> 31, magnitude = ((uint)x ^ sign) - sign;
            a[get_global_id(0)] = AVOID ? ((magnitude % (uint)y) ^ sign) - sign : x % y;
        }";
    report_on_gpus("a wrong remainder of the least int's absolute value", |device| {
        differs(device, source, vec![0, (i32::MIN % 3) as u32])
    })
}

#[test]
fn a_fill_beyond_four_gibibytes() -> Outcome {
    const EDGE: usize = 1 << 32;
    report_on_gpus("a fill misses what lies beyond 4 GiB", |device| {
        if device.max_mem_alloc_size()? as usize <= EDGE + 4 {
            return Ok(None);
        }
        let context = Context::from_device(device)?;
        let queue = CommandQueue::create_default(&context, 0)?;
        // SAFETY: the flags need no pointer.
        let mut buffer = unsafe {
            Buffer::<u8>::create(&context, CL_MEM_READ_WRITE, EDGE + 4, ptr::null_mut())
        }?;
        let mut is_filled = |start: usize, end: usize| -> Outcome<bool> {
            let mut last = [0];
            // SAFETY: the range is in the buffer, the queue is in order, and the transfers block.
            unsafe {
                queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, end - 1, &last, &[])?;
                queue.enqueue_fill_buffer(&mut buffer, &[7], start, end - start, &[])?;
                queue.enqueue_read_buffer(&buffer, CL_BLOCKING, end - 1, &mut last, &[])?;
            }
            Ok(last == [7])
        };
        assert!(is_filled(1, 1 << 30)?, "the first gibibyte is wrong too");
        // A long fill this far out may never end, so this one is short.
        Ok(Some(!is_filled(EDGE, EDGE + 2).unwrap_or(false)))
    })
}
