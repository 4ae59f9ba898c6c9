//! Loading and launching kernels.

use std::ffi::{CString, c_void};
use std::ptr;

use cudarc::driver::sys::{CUfunction, CUstream};
use smallvec::SmallVec;
use usm_kernel::emit::c::{self, Dialect};
use usm_kernel::emit::entry_point;
use usm_kernel::ir;
use usm_runtime::Result;
use usm_runtime::cache::Recipe;
use usm_runtime::driver::Launch;

use crate::context::Entered;
use crate::{Compiler, call};

/// A kernel in a module that stays loaded, as its context stays.
pub(crate) struct Program(CUfunction);

// SAFETY: a function holds no arguments, and may be launched from any thread.
unsafe impl Send for Program {}
// SAFETY: as for `Send`.
unsafe impl Sync for Program {}

impl Program {
    pub(crate) fn build(_: &Entered<'_>, compiler: &Compiler, kernel: &ir::Kernel) -> Result<Self> {
        let name = CString::new(entry_point(kernel)).unwrap_or_default();
        let load = |image: Vec<u8>| {
            let (mut module, mut function) = (ptr::null_mut(), ptr::null_mut());
            // SAFETY: a context is current, the image is whole as NVRTC made it, and the results
            // are valid to write.
            unsafe {
                call!(cuModuleLoadData(&mut module, image.as_ptr().cast()))?;
                call!(cuModuleGetFunction(&mut function, module, name.as_ptr()))?;
            }
            Ok((Self(function), image))
        };
        let source = &c::source(kernel, Dialect::Cuda);
        let toolchain =
            &format!("{}, {:?}", compiler.version(), compiler.options(kernel.fast_math));
        let built =
            Recipe { name: kernel.name, extension: "cu", toolchain, source: source.as_bytes() }
                .build(
                    |image| load(image.to_vec()),
                    || load(compiler.compile(source, kernel.fast_math)?),
                    |(_, image)| Some(image.clone()),
                );
        Ok(built?.0)
    }

    /// # Safety
    ///
    /// As for `Driver::enqueue`, with the stream's context current.
    pub(crate) unsafe fn launch(&self, stream: CUstream, launch: &Launch<'_>) -> Result<()> {
        let inputs = launch.kernel.typed_inputs();
        let mut values: SmallVec<[u64; 24]> = inputs
            .map(|(input, ty)| u64::from_ne_bytes(launch.arguments.input(input, ty.as_input())))
            .collect();
        let mut pointers: SmallVec<[*mut c_void; 24]> =
            values.iter_mut().map(|value| ptr::from_mut(value).cast()).collect();
        let ([gz, gy, gx], [z, y, x]) =
            (launch.groups.map(|n| n as u32), launch.kernel.group.map(|n| n as u32));
        // SAFETY: the caller's promise. The emitter declared a parameter for each input, in this
        // order, and the driver copies their values before it returns.
        unsafe {
            call!(cuLaunchKernel(
                self.0,
                gx,
                gy,
                gz,
                x,
                y,
                z,
                0,
                stream,
                pointers.as_mut_ptr(),
                ptr::null_mut()
            ))
        }
    }
}
