//! Building and launching kernels.

use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use smallvec::SmallVec;
use usm_emit::c::{self, Dialect};
use usm_emit::entry_point;
use usm_ir as ir;
use usm_runtime::cache::Recipe;
use usm_runtime::deferred::Deferred;
use usm_runtime::driver::Launch;
use usm_runtime::{Because, ErrorKind, Result};

use crate::Compiler;
use crate::context::Entered;
use crate::module::{Function, Module};
use crate::sys::CUstream;

pub(crate) struct Program {
    function: Function,
    /// The local memory that each launch asks for.
    local_bytes: usize,
    has_run: AtomicBool,
    _module: Deferred<Module>,
}

/// A launch that borrows nothing. It is valid while its program is.
pub(crate) struct Prepared {
    function: Function,
    group: [usize; 3],
    groups: [usize; 3],
    local_bytes: usize,
    values: SmallVec<[u64; 24]>,
}

impl Program {
    pub(crate) fn build(
        context: &Entered<'_>,
        compiler: &Compiler,
        kernel: &ir::Kernel,
    ) -> Result<Self> {
        let name = CString::new(entry_point(kernel)).unwrap_or_default();
        let load = |image: Vec<u8>| {
            // SAFETY: the image is whole, as NVRTC made it.
            let module = Deferred::new(unsafe { Module::load(context, &image) }?);
            let absent = || ErrorKind::Compile.because("the built module lacks its kernel");
            let function = module.function(context, &name)?.ok_or_else(absent)?;
            let local_bytes = c::dynamic_local_bytes(kernel);
            if local_bytes > 0 {
                function.allow_local_memory(context, local_bytes)?;
            }
            Ok((
                Self { function, local_bytes, has_run: AtomicBool::new(false), _module: module },
                image,
            ))
        };
        let source = &c::source(kernel, Dialect::Cuda);
        let toolchain = &compiler.toolchain(kernel.fast_math);
        let built =
            Recipe { name: kernel.name, extension: "cu", toolchain, source: source.as_bytes() }
                .build(
                    |image| load(image.to_vec()),
                    || load(compiler.compile(source, kernel.fast_math)?),
                    |(_, image)| Some(image.clone()),
                );
        Ok(built?.0)
    }

    /// Whether the driver has accepted a launch of it. It then has no cause to refuse another.
    pub(crate) fn has_run(&self) -> bool {
        self.has_run.load(Ordering::Relaxed)
    }

    pub(crate) fn prepare(&self, launch: &Launch<'_>) -> Prepared {
        let mut values = SmallVec::new();
        for (input, ty) in launch.kernel.typed_inputs() {
            values.push(u64::from_ne_bytes(launch.arguments.input(input, ty.as_input())));
        }
        Prepared {
            function: self.function,
            group: launch.kernel.group,
            groups: launch.groups,
            local_bytes: self.local_bytes,
            values,
        }
    }

    pub(crate) fn note_run(&self) {
        self.has_run.store(true, Ordering::Relaxed);
    }
}

impl Prepared {
    /// # Safety
    ///
    /// As for `Driver::enqueue`, with the stream's context current.
    pub(crate) unsafe fn launch(&mut self, stream: CUstream) -> Result<()> {
        let mut pointers: SmallVec<[*mut c_void; 24]> =
            self.values.iter_mut().map(|value| ptr::from_mut(value).cast()).collect();
        // SAFETY: the caller's promise. The emitter declared a parameter for each input, in this order.
        unsafe {
            self.function.launch(stream, self.group, self.groups, self.local_bytes, &mut pointers)
        }
    }
}
