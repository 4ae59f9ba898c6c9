//! The OpenCL device that compiles and runs kernels.

use std::ptr;
use std::sync::{Arc, LazyLock, Mutex};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, CL_DEVICE_TYPE_CPU, Device};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::platform::get_platforms;
use opencl3::program::Program;

use crate::limits::Limits;
use crate::report::{abort, say};

pub(crate) struct OpenCl {
    pub(crate) limits: Limits,
    device: Device,
    context: Context,
}

/// Without a suitable device the driver reports no SPIR-V, and everything but modules still works.
pub(crate) static OPENCL: LazyLock<Option<OpenCl>> = LazyLock::new(|| {
    let platforms = get_platforms().unwrap_or_default();
    let devices = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_CPU));
    let found = devices.flatten().map(Device::new).filter(is_suitable).find_map(|device| {
        let (limits, context) = (Limits::of(&device).ok()?, Context::from_device(&device).ok()?);
        Some(OpenCl { limits, device, context })
    });
    if found.is_none() {
        say(format_args!("no kernels: no OpenCL CPU has SPIR-V 1.2 and fine-grained system SVM"));
    }
    found
});

fn is_suitable(device: &Device) -> bool {
    device.svm_mem_capability() & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0
        && device.il_version().is_ok_and(|versions| versions.contains("SPIR-V_1.2"))
}

/// The result of a call that has no reason to fail.
pub(crate) fn expect<T>(result: Result<T, ClError>) -> T {
    result.unwrap_or_else(|error| abort(format_args!("the OpenCL driver beneath gave {error}")))
}

impl OpenCl {
    /// The program, or the log of its failure.
    pub(crate) fn compile(&self, spirv: &[u8], options: &str) -> Result<Program, String> {
        self.build(Program::create_from_il(&self.context, spirv), options)
    }

    /// # Safety
    ///
    /// This driver made the binary for this device.
    pub(crate) unsafe fn load(&self, binary: &[u8], options: &str) -> Result<Program, String> {
        // SAFETY: the device is that of the context, and the caller promises the rest.
        let program =
            unsafe { Program::create_from_binary(&self.context, &[self.device.id()], &[binary]) };
        self.build(program, options)
    }

    fn build(&self, program: Result<Program, ClError>, options: &str) -> Result<Program, String> {
        let (mut program, id) = (program.map_err(|error| error.to_string())?, self.device.id());
        match program.build(&[id], options) {
            Ok(()) => Ok(program),
            Err(error) => {
                Err(format!("{error}\n{}", program.get_build_log(id).unwrap_or_default()))
            }
        }
    }

    pub(crate) fn largest_group(&self, kernel: &Kernel) -> u32 {
        expect(kernel.get_work_group_size(self.device.id())).min(self.limits.group as usize) as u32
    }
}

#[derive(Clone)]
pub(crate) enum Argument {
    Value(Vec<u8>),
    Pointer(usize),
    /// This many bytes of local memory.
    Local(usize),
}

pub(crate) struct Launch {
    /// It holds its arguments, so it is locked from setting them until it is enqueued.
    pub(crate) kernel: Arc<Mutex<Kernel>>,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) group: [usize; 3],
    pub(crate) global: [usize; 3],
}

/// A list's own queue, made at its first launch.
#[derive(Default)]
pub(crate) struct Queue(Option<CommandQueue>);

impl Queue {
    /// Returns when the kernel has finished.
    ///
    /// # Safety
    ///
    /// The arguments fit the parameters, and the memory that the kernel uses is live.
    pub(crate) unsafe fn run(&mut self, launch: &Launch) {
        let queue = self.0.get_or_insert_with(|| {
            let context = &OPENCL.as_ref().expect("it built the kernel").context;
            expect(CommandQueue::create_default_with_properties(context, 0, 0))
        });
        let kernel = launch.kernel.lock().unwrap();
        for (index, argument) in (0..).zip(&launch.arguments) {
            // SAFETY: the caller's promise.
            expect(unsafe {
                match argument {
                    Argument::Value(bytes) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                            .map_err(ClError)
                    }
                    Argument::Pointer(address) => {
                        kernel.set_arg_svm_pointer(index, ptr::with_exposed_provenance(*address))
                    }
                    Argument::Local(size) => kernel.set_arg_local_buffer(index, *size),
                }
            });
        }
        let (global, group) = (launch.global.as_ptr(), launch.group.as_ptr());
        // SAFETY: the caller's promise; both sizes have three dimensions.
        let event = expect(unsafe {
            queue.enqueue_nd_range_kernel(kernel.get(), 3, ptr::null(), global, group, &[])
        });
        drop(kernel);
        expect(event.wait());
    }
}
