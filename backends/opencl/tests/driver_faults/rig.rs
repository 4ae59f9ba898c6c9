//! Running a kernel on each driver, and reporting what it did.

use std::error::Error;
use std::io::Write;
use std::ptr;
use std::time::{Duration, Instant};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_device_type};

use crate::isolation::{goes_wrong, is_child};

pub(crate) type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// One trial or search at a time, so that no fault of a driver's threads is taken for another.
static ALONE: std::sync::Mutex<()> = std::sync::Mutex::new(());

/// `eprintln!` would be captured, and shown only on failure.
fn say(line: String) {
    std::io::stderr().write_all((line + "\n").as_bytes()).unwrap();
}

/// A failure with `CI=true`, and a printed skip elsewhere.
pub(crate) fn missing(fault: &str, reason: &str) {
    assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "{reason}");
    say(format!("skipped `{fault}`: {reason}"));
}

/// Each device of this type, after the name of its platform.
fn devices(kind: cl_device_type) -> Outcome<Vec<(String, Device)>> {
    let (_alone, mut devices) = (ALONE.lock(), Vec::new());
    for platform in get_platforms().unwrap_or_default() {
        for id in platform.get_devices(kind).unwrap_or_default() {
            devices.push((platform.name()?, Device::new(id)));
        }
    }
    Ok(devices)
}

/// Calls `is_faulty` for each device that has these extensions, and says what it answers. `None`
/// means that the device lacks something else that the trial needs.
pub(crate) fn report(
    fault: &str,
    needs: &[&str],
    is_faulty: impl Fn(&Device) -> Outcome<Option<bool>>,
) -> Outcome {
    let devices = devices(CL_DEVICE_TYPE_CPU)?;
    if devices.is_empty() {
        missing(fault, "there is no OpenCL driver for the CPU");
    }
    report_on(devices, fault, needs, is_faulty)
}

/// As [`report`], for GPUs, which no machine is required to have.
pub(crate) fn report_on_gpus(
    fault: &str,
    is_faulty: impl Fn(&Device) -> Outcome<Option<bool>>,
) -> Outcome {
    let mut devices = devices(CL_DEVICE_TYPE_GPU)?;
    // Oclgrind says that it is of every type.
    devices
        .retain(|(_, device)| device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_CPU == 0));
    if devices.is_empty() {
        say(format!("skipped `{fault}`: there is no OpenCL driver for a GPU"));
    }
    report_on(devices, fault, &[], is_faulty)
}

fn report_on(
    devices: Vec<(String, Device)>,
    fault: &str,
    needs: &[&str],
    is_faulty: impl Fn(&Device) -> Outcome<Option<bool>>,
) -> Outcome {
    let _alone = ALONE.lock();
    for (platform, device) in devices {
        let (driver, has) =
            (format!("{platform} {}", device.driver_version()?), device.extensions()?);
        let applies = needs.iter().all(|needed| has.split(' ').any(|name| name == *needed));
        say(match if applies { is_faulty(&device)? } else { None } {
            Some(true) => format!("fault PRESENT in {driver}: {fault}"),
            Some(false) => format!("fault absent in {driver}: {fault}"),
            None => format!("skipped `{fault}`: {driver} lacks the feature"),
        });
    }
    Ok(())
}

/// A kernel `k` on one array, which starts as 0, 1, 2 and so on. With `AVOID` defined as 1, it
/// takes the way round the fault.
pub(crate) struct Trial<'a> {
    pub(crate) source: &'a str,
    pub(crate) options: &'a str,
    pub(crate) group: usize,
    /// One element for each work-item.
    pub(crate) expected: Vec<u32>,
}

impl Trial<'_> {
    pub(crate) fn is_faulty(&self, device: &Device) -> Outcome<Option<bool>> {
        self.is_faulty_as(device, |context, avoid| self.build(context, avoid))
    }

    /// With the programs that `build` gives, in the place of `source`.
    pub(crate) fn is_faulty_as(
        &self,
        device: &Device,
        build: impl Fn(&Context, bool) -> Outcome<Program>,
    ) -> Outcome<Option<bool>> {
        let run = |avoid| self.launch(device, |context| build(context, avoid));
        let start = Instant::now();
        if !is_child() {
            assert_eq!(run(true)?, self.expected, "the way round the fault is wrong too");
        }
        let limit = Duration::from_secs(15) + 3 * start.elapsed();
        goes_wrong(device, limit, || Ok(run(false)? == self.expected)).map(Some)
    }

    pub(crate) fn run(&self, device: &Device, avoid: bool) -> Outcome<Vec<u32>> {
        self.launch(device, |context| self.build(context, avoid))
    }

    fn build(&self, context: &Context, avoid: bool) -> Outcome<Program> {
        let options = format!("{} -DAVOID={}", self.options, u8::from(avoid));
        Ok(Program::create_and_build_from_source(context, self.source, &options)?)
    }

    fn launch(
        &self,
        device: &Device,
        build: impl Fn(&Context) -> Outcome<Program>,
    ) -> Outcome<Vec<u32>> {
        let context = Context::from_device(device)?;
        let queue = CommandQueue::create_default(&context, 0)?;
        let program = build(&context)?;
        let kernel = Kernel::create(&program, "k")?;
        let mut values = Vec::from_iter(0..self.expected.len() as u32);
        // SAFETY: the buffer is as long as `values` and as the range, each kernel stays within its
        // one argument, and both transfers block.
        unsafe {
            let mut buffer =
                Buffer::create(&context, CL_MEM_READ_WRITE, values.len(), ptr::null_mut())?;
            queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &values, &[])?;
            ExecuteKernel::new(&kernel)
                .set_arg(&buffer)
                .set_global_work_size(values.len())
                .set_local_work_size(self.group)
                .enqueue_nd_range(&queue)?;
            queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut values, &[])?;
        }
        Ok(values)
    }
}
