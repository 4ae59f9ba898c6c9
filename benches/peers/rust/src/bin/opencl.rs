//! The peer in raw OpenCL: an in-order queue of the first CPU device, and no events.

use std::process::ExitCode;
use std::ptr::{null, null_mut};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device, get_all_devices};
use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use usm_peers::sample::{RUNS, Samples, sample, serve, verified};

const LEN: usize = 1024;
const LAUNCHES: usize = 10_000;

const SOURCE: &str = "
    kernel void accumulate(global const uint *a, global const uint *b, global uint *total) {
        size_t i = get_global_id(0);
        total[i] += a[i] + b[i];
    }";

/// Each launch passes its three arrays, as it does in every other program of the comparison.
fn launch() -> Samples {
    let device = *get_all_devices(CL_DEVICE_TYPE_CPU)?.first().ok_or("there is no CPU device")?;
    let context = Context::from_device(&Device::new(device))?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "accumulate")?;
    let enqueue = cl3::load_library().as_ref().map_err(ToString::to_string)?;
    // SAFETY: the buffers have an element for each work-item, and the copies block.
    unsafe {
        let all = |value: u32| {
            let mut buffer = Buffer::create(&context, CL_MEM_READ_WRITE, LEN, null_mut())?;
            queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &[value; LEN], &[])?;
            Ok::<_, ClError>(buffer)
        };
        let arrays = [all(1)?, all(2)?, all(0)?];
        let samples = sample(LAUNCHES, || {
            for _ in 0..LAUNCHES {
                (0..).zip(&arrays).try_for_each(|(nth, array)| kernel.set_arg(nth, array))?;
                let (queue, kernel) = (queue.get(), kernel.get());
                // The wrapper's own method always asks for an event.
                let status = enqueue.clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    1,
                    null(),
                    &LEN,
                    null(),
                    0,
                    null(),
                    null_mut(),
                );
                status.filter(|&status| status == 0).ok_or(ClError(status.unwrap_or(-1)))?;
            }
            queue.finish()
        })?;
        let mut total = [0; LEN];
        queue.enqueue_read_buffer(&arrays[2], CL_BLOCKING, 0, &mut total, &[])?;
        verified(samples, total == [(3 * RUNS * LAUNCHES) as u32; LEN])
    }
}

fn main() -> ExitCode {
    serve(&[("launch", launch)])
}
