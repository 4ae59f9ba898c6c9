//! Building and launching kernels.

use std::ffi::c_void;
use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::kernel::{CL_KERNEL_EXEC_INFO_SVM_PTRS, Kernel, set_kernel_arg, set_kernel_exec_info};
use opencl3::types::cl_event;
use smallvec::SmallVec;
use usm_kernel::emit::c::{self, Dialect};
use usm_kernel::ir::{self, Type};
use usm_runtime::cache::Recipe;
use usm_runtime::driver::Launch;
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, ErrorKind, Result};

use crate::{OpenCl, failed};

/// A kernel object holds its arguments, so it is locked from setting them until it is enqueued.
/// The flag says whether it holds a list of indirectly used allocations too.
pub(crate) struct Program(Mutex<(Kernel, bool)>);

impl Program {
    pub(crate) fn build(device: &OpenCl, kernel: &ir::Kernel) -> Result<Self> {
        let options = [
            (true, "-w"),
            (kernel.needs.fences || kernel.lanes.is_some(), device.newest_language),
            (kernel.fast_math, "-cl-unsafe-math-optimizations"),
            (
                !kernel.fast_math && device.info.features.exact_f32,
                "-cl-fp32-correctly-rounded-divide-sqrt",
            ),
        ];
        let options = options.map(|(wanted, option)| if wanted { option } else { "" }).join(" ");
        let (context, id) = (&device.context, device.context.default_device());
        let finish = |mut program: opencl3::program::Program| match program.build(&[id], &options) {
            Ok(()) => Ok(program),
            Err(error) => {
                let log = program.get_build_log(id).unwrap_or_default();
                Err(ErrorKind::Compile.because(format!("clBuildProgram returned {error}:\n{log}")))
            }
        };

        let source = &c::source(kernel, Dialect::OpenCl);
        let toolchain = &format!("{}, {}, {options}", device.info.name, device.info.driver);
        let program = Recipe { name: kernel.name, extension: "cl", toolchain, source }.build(
            |binary| {
                // SAFETY: the device is that of the context, and this driver made the binary.
                let program = unsafe {
                    opencl3::program::Program::create_from_binary(context, &[id], &[binary])
                };
                finish(program.map_err(failed("clCreateProgramWithBinary"))?)
            },
            || {
                finish(
                    opencl3::program::Program::create_from_source(context, source)
                        .map_err(failed("clCreateProgramWithSource"))?,
                )
            },
            |program| program.get_binaries().ok()?.pop().filter(|binary| !binary.is_empty()),
        )?;

        let built =
            Kernel::create(&program, &c::entry_point(kernel)).map_err(failed("clCreateKernel"))?;
        let most = built.get_work_group_size(id).map_err(failed("clGetKernelWorkGroupInfo"))?;
        if kernel.group.iter().product::<usize>() > most {
            return Err(ErrorKind::InvalidArgument
                .because(format!("the driver runs this kernel in work-groups of at most {most}")));
        }
        Ok(Self(Mutex::new((built, false))))
    }

    /// # Safety
    ///
    /// As for `Driver::enqueue`.
    pub(crate) unsafe fn enqueue(
        &self,
        queue: &CommandQueue,
        launch: &Launch<'_>,
        after: &[cl_event],
    ) -> Result<Event> {
        let (kernel, has_list) = &mut *self.0.lock();
        for (index, (input, ty)) in (0..).zip(launch.kernel.typed_inputs()) {
            let value = launch.arguments.input(input, ty.as_input());
            // SAFETY: the emitter declared a parameter of this type for each input, in this order.
            unsafe {
                if let Type::Pointer(..) = ty {
                    let pointer = ptr::with_exposed_provenance(usize::from_ne_bytes(value));
                    kernel
                        .set_arg_svm_pointer(index, pointer)
                        .map_err(failed("clSetKernelArgSVMPointer"))?;
                } else {
                    set_kernel_arg(kernel.get(), index, ty.bytes(), value.as_ptr().cast())
                        .map_err(failed("clSetKernelArg"))?;
                }
            }
        }
        if *has_list || !launch.indirect.is_empty() {
            *has_list = true;
            // An earlier list may name freed memory, and not every driver accepts an empty one.
            let addresses =
                launch.indirect.iter().map(|at| at.address).chain([launch.arguments.fault]);
            let pointers: SmallVec<[*const c_void; 8]> =
                addresses.map(ptr::with_exposed_provenance).collect();
            // SAFETY: the list has this size, and points into this context's allocations.
            unsafe {
                set_kernel_exec_info(
                    kernel.get(),
                    CL_KERNEL_EXEC_INFO_SVM_PTRS,
                    size_of_val(&pointers[..]),
                    pointers.as_ptr().cast(),
                )
            }
            .map_err(failed("clSetKernelExecInfo"))?;
        }
        // OpenCL counts dimensions from the fastest.
        let group = [2, 1, 0].map(|axis| launch.kernel.group[axis]);
        let global = [2, 1, 0].map(|axis| launch.kernel.group[axis] * launch.groups[axis]);
        // SAFETY: the caller's promise; every argument is set, and both sizes have three dimensions.
        unsafe {
            queue.enqueue_nd_range_kernel(
                kernel.get(),
                3,
                ptr::null(),
                global.as_ptr(),
                group.as_ptr(),
                after,
            )
        }
        .map_err(failed("clEnqueueNDRangeKernel"))
    }
}
