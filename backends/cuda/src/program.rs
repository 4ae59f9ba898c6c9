//! Building and launching kernels.

use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use smallvec::SmallVec;
use usm_emit::entry_point;
use usm_emit::ptx::{self, Target};
use usm_ir as ir;
use usm_runtime::cache;
use usm_runtime::deferred::Deferred;
use usm_runtime::driver::Launch;
use usm_runtime::{Because, ErrorKind, Result};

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
        target: Target,
        kernel: &ir::Kernel,
    ) -> Result<Self> {
        let source = ptx::module(kernel, target);
        cache::dump(kernel.name, "ptx", || source.clone().into());
        let [source, name] =
            [source, entry_point(kernel)].map(|text| CString::new(text).unwrap_or_default());
        // SAFETY: the text ends in a zero.
        let module = Deferred::new(unsafe { Module::load(context, source.as_bytes_with_nul()) }?);
        let absent = || ErrorKind::Compile.because("the built module lacks its kernel");
        let function = module.function(context, &name)?.ok_or_else(absent)?;
        let local_bytes = ptx::dynamic_local_bytes(kernel);
        if local_bytes > 0 {
            function.allow_local_memory(context, local_bytes)?;
        }
        Ok(Self { function, local_bytes, has_run: AtomicBool::new(false), _module: module })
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
