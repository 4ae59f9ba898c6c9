//! Building and launching kernels.

use std::ffi::CString;
use std::ptr;
use std::sync::atomic::Ordering;

use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use usm_emit::entry_point;
use usm_ir::{self as ir, Type};
use usm_runtime::cache::Recipe;
use usm_runtime::driver::Launch;
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, ErrorKind, Result};

use crate::context::Context;
use crate::language::Language;
use crate::memory::Parameters;
use crate::owned::Owned;
use crate::stream::Slot;
use crate::{OpenCl, failed};

pub(crate) struct Program {
    /// A kernel object holds its arguments, so it is locked from setting them until it is enqueued.
    kernel: Mutex<(Owned<Kernel>, Held)>,
    pub(crate) group_limit: usize,
}

/// What a kernel object has been told. Setting a pointer costs Intel's driver a search and an
/// allocation, so an argument is set only when it changes.
#[derive(Default)]
struct Held {
    /// The value of each input, where it is known.
    inputs: Vec<Option<[u8; 8]>>,
    /// The device's `generation` at that time. In another, an address may mean another allocation.
    generation: u64,
    is_indirect: bool,
}

/// How many parameters an input is: where arrays are buffers, an offset follows each.
fn parameter_count(device: &OpenCl, ty: &Type) -> usize {
    if device.emitter.offsets && matches!(ty, Type::Pointer(..)) { 2 } else { 1 }
}

/// The limits that only OpenCL has. The runtime knows nothing of the offsets beside buffers either.
fn check_limits(device: &OpenCl, kernel: &ir::Kernel) -> Result<()> {
    let (count, bytes) = kernel.typed_inputs().fold((0, 0usize), |(count, end), (_, ty)| {
        let each = parameter_count(device, ty);
        (count + each, end.next_multiple_of(ty.bytes()) + each * ty.bytes())
    });
    let room = device.info.max_argument_bytes;
    let limits = [
        (bytes, room, "bytes of arguments"),
        (count, if room <= 1024 { 128 } else { 255 }, "scalar arguments"),
    ];
    match limits.into_iter().find(|(needed, limit, _)| needed > limit) {
        Some((needed, limit, what)) => Err(ErrorKind::InvalidArgument.because(format!(
            "it needs {needed} {what}, where the limit is {limit}; pass large values in an array"
        ))),
        None => Ok(()),
    }
}

impl Program {
    pub(crate) fn build(device: &OpenCl, kernel: &ir::Kernel) -> Result<Self> {
        check_limits(device, kernel)?;
        let options = [
            (true, "-w"),
            (
                kernel.needs.fences && !device.emitter.nvidia
                    || kernel.lanes.is_some()
                    || kernel.with_host,
                device.newest_language,
            ),
            (kernel.fast_math, "-cl-unsafe-math-optimizations"),
            (
                !kernel.fast_math && device.info.features.exact_f32,
                "-cl-fp32-correctly-rounded-divide-sqrt",
            ),
        ];
        let options = options.map(|(wanted, option)| if wanted { option } else { "" }).join(" ");
        let (context, id) = (&device.context, device.context.device);
        let finish = |program| finish(context, program, &options);

        let source = &device.language.write(kernel, device.emitter)?;
        let compile = || {
            let program = finish(Owned::new(device.language.load(context, source)?))?;
            if kernel.lanes.is_none() || !device.language.loses_sub_groups(context, &program) {
                return Ok(program);
            }
            let source = Language::C.write(kernel, device.emitter)?;
            finish(Owned::new(Language::C.load(context, &source)?))
        };
        let toolchain = &format!("{}, {}, {options}", device.info.name, device.info.driver);
        let program =
            Recipe { name: kernel.name, extension: device.language.extension(), toolchain, source }
                .build(
                    |binary| {
                        // SAFETY: the device is that of the context, and this driver made the binary.
                        let program = unsafe {
                            opencl3::program::Program::create_from_binary(context, &[id], &[binary])
                        };
                        finish(
                            program.map(Owned::new).map_err(failed("clCreateProgramWithBinary"))?,
                        )
                    },
                    compile,
                    |program| {
                        program.get_binaries().ok()?.pop().filter(|binary| !binary.is_empty())
                    },
                )?;

        let built = Kernel::create(&program, &entry_point(kernel))
            .map(Owned::new)
            .map_err(failed("clCreateKernel"))?;
        let most = built.get_work_group_size(id).map_err(failed("clGetKernelWorkGroupInfo"))?;
        // Rusticl 22 answers 32 for every kernel, and yet runs any group that the device allows.
        let is_understated = device.info.driver.starts_with("rusticl 22.");
        let group_limit = if is_understated { usize::MAX } else { most };
        Ok(Self { kernel: Mutex::new((built, Held::default())), group_limit })
    }

    /// # Safety
    ///
    /// As for `Driver::enqueue`, on the device that built this.
    pub(crate) unsafe fn enqueue(
        &self,
        device: &OpenCl,
        launch: &Launch<'_>,
        slot: Slot<'_>,
    ) -> Result<Event> {
        let ((kernel, held), memory) = (&mut *self.kernel.lock(), &*device.memory);
        let generation = device.generation.load(Ordering::Acquire);
        if std::mem::replace(&mut held.generation, generation) != generation {
            held.inputs.clear();
        }
        let mut parameters = Parameters { kernel, next: 0 };
        for (nth, (input, ty)) in launch.kernel.typed_inputs().enumerate() {
            let value = launch.arguments.input(input, ty.as_input());
            held.inputs.resize(held.inputs.len().max(nth + 1), None);
            if held.inputs[nth].take() == Some(value) {
                held.inputs[nth] = Some(value);
                parameters.next += parameter_count(device, ty) as u32;
                continue;
            }
            // SAFETY: the emitter declared parameters for each input, in this order.
            unsafe {
                match ty {
                    Type::Pointer(..) => memory.pass(&mut parameters, usize::from_ne_bytes(value)),
                    _ => parameters.push(&value[..ty.bytes()]),
                }
            }?;
            held.inputs[nth] = Some(value);
        }
        let indirect = if launch.kernel.follows_pointers { launch.indirect } else { &[] };
        if held.is_indirect || !indirect.is_empty() {
            held.is_indirect = true;
            // SAFETY: the caller's promise.
            unsafe { memory.declare(kernel, indirect, launch.arguments.fault) }?;
        }
        // SAFETY: the caller's promise, and every argument is set.
        unsafe { enqueue(kernel, 3, launch.kernel.group, launch.groups, slot) }
    }
}

/// Builds a program for the context's device.
pub(crate) fn finish(
    context: &Context,
    program: Owned<opencl3::program::Program>,
    options: &str,
) -> Result<Owned<opencl3::program::Program>> {
    let device = context.device;
    let options = CString::new(options)
        .map_err(|error| ErrorKind::InvalidArgument.because(error.to_string()))?;
    // `Program::build` would keep the kernels' names on the heap, and `Owned` would leak them.
    let built =
        cl3::program::build_program(program.get(), &[device], &options, None, ptr::null_mut());
    match built.map_err(ClError) {
        Ok(()) => Ok(program),
        Err(error) => {
            let log = program.get_build_log(device).unwrap_or_default();
            Err(ErrorKind::Compile.because(format!("clBuildProgram returned {error}:\n{log}")))
        }
    }
}

/// Launches over the last `dimensions` of the extents.
///
/// # Safety
///
/// The kernel is locked and ready, and may run.
pub(crate) unsafe fn enqueue(
    kernel: &Kernel,
    dimensions: usize,
    group: [usize; 3],
    groups: [usize; 3],
    Slot { queue, after }: Slot<'_>,
) -> Result<Event> {
    // OpenCL counts dimensions from the fastest.
    let global = [2, 1, 0].map(|axis| group[axis] * groups[axis]);
    let group = [2, 1, 0].map(|axis| group[axis]);
    let (count, global, group) = (dimensions as u32, global.as_ptr(), group.as_ptr());
    // SAFETY: the caller's promise, and both sizes have three dimensions.
    unsafe { queue.enqueue_nd_range_kernel(kernel.get(), count, ptr::null(), global, group, after) }
        .map_err(failed("clEnqueueNDRangeKernel"))
}
