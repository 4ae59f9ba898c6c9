//! Valid calls that a driver gets wrong.

use std::time::Duration;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
use opencl3::kernel::Kernel;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::isolation::goes_wrong;
use crate::rig::{Outcome, Trial, report};

#[test]
fn the_largest_work_group_of_a_kernel() -> Outcome {
    const GROUP: usize = 256;
    let source = "kernel void k(global uint* a) { a[get_global_id(0)] += get_local_size(0); }";
    let expected = Vec::from_iter(GROUP as u32..2 * GROUP as u32);
    let trial = Trial { source, options: "", group: GROUP, expected };
    report("a kernel runs in larger groups than its stated limit", &[], |device| {
        assert_eq!(trial.run(device, true)?, trial.expected);
        let program =
            Program::create_and_build_from_source(&Context::from_device(device)?, source, "")?;
        Ok(Some(Kernel::create(&program, "k")?.get_work_group_size(device.id())? < GROUP))
    })
}

#[test]
fn a_fill_of_system_memory() -> Outcome {
    report("clEnqueueSVMMemFill crashes or fails on system memory", &[], |device| {
        if device.svm_mem_capability() & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM == 0 {
            return Ok(None);
        }
        let context = Context::from_device(device)?;
        let queue = CommandQueue::create_default(&context, 0)?;
        let (ones, mut values) = ([1u32; 64], [0u32; 64]);
        let to = values.as_mut_ptr().cast();
        // SAFETY: the device can use any memory, both arrays have 256 bytes, and the copy blocks.
        unsafe { queue.enqueue_svm_mem_cpy(CL_BLOCKING, to, ones.as_ptr().cast(), 256, &[]) }?;
        assert_eq!(values, ones, "a copy to the same memory is wrong too");
        let fill = || {
            // SAFETY: as above, and the fill is waited for.
            unsafe { queue.enqueue_svm_mem_fill(values.as_mut_ptr().cast(), &[7u32], 128, &[]) }?
                .wait()?;
            Ok(values[..] == [[7; 32], [1; 32]].concat())
        };
        goes_wrong(device, Duration::from_secs(60), fill).map(Some)
    })
}
