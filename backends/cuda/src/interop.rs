//! The user's own modules, calls and memory.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

use usm_runtime::driver::{Location, Native, Operation, Ticket};
use usm_runtime::interop::{Argument, Body, Built, Handles, Interop, Launch, Source, refuse};
use usm_runtime::{Because, ErrorKind, Result};

use crate::Cuda;
use crate::api::DRIVER;
use crate::module::{Function, Module};
use crate::nvrtc::Compiler;
use crate::sys::{INVALID_VALUE, SUCCESS};

struct Foreign {
    function: Function,
    /// The size of each parameter, which drivers tell from CUDA 12.4.
    sizes: Option<Vec<usize>>,
    _module: Arc<Module>,
}

fn parameter_sizes(function: Function) -> Option<Vec<usize>> {
    let query = DRIVER.as_ref().ok()?.cuFuncGetParamInfo?;
    let mut sizes = Vec::new();
    loop {
        let (mut offset, mut size) = (0, 0);
        // SAFETY: the function is loaded, and the results are valid to write.
        match unsafe { query(function.0, sizes.len(), &mut offset, &mut size) } {
            SUCCESS => sizes.push(size),
            INVALID_VALUE => return Some(sizes),
            _ => return None,
        }
    }
}

impl Interop for Cuda {
    fn handles(&self) -> Result<Handles> {
        Ok(Handles::Cuda { context: self.enter()?.handle.cast() })
    }

    unsafe fn build(&self, source: Source<'_>, options: &str) -> Result<Arc<Native>> {
        let image = match source {
            Source::CudaC(text) => {
                let find = || Compiler::new(self.capability as i32, self.version.map(|n| n as i32));
                let compiler = self.nvrtc.get_or_init(find).as_ref().map_err(Clone::clone)?;
                compiler.compile(text, options.split_whitespace())?
            }
            Source::Ptx(_) if !options.trim().is_empty() => {
                return Err(ErrorKind::InvalidArgument.because("PTX takes no options"));
            }
            Source::Ptx(text) => [text.as_bytes(), &[0]].concat(),
            _ => return Err(refuse(source, "CUDA C++ and PTX")),
        };
        // SAFETY: the image is NVRTC's, or ends in a zero.
        Ok(Arc::new(unsafe { Module::load(&self.enter()?, &image) }?))
    }

    fn kernel(&self, module: &Arc<Native>, name: &CStr) -> Result<Option<Built>> {
        let module = module.clone().downcast::<Module>().map_err(|_| Operation::foreign())?;
        let context = self.enter()?;
        let Some(function) = module.function(&context, name)? else { return Ok(None) };
        function.allow_local_memory(&context, self.info.local_memory)?;
        let sizes = parameter_sizes(function);
        let parameters = sizes.as_ref().map(Vec::len);
        Ok(Some(Built {
            native: Box::new(Foreign { function, sizes, _module: module }),
            parameters,
        }))
    }

    fn has_local_parameters(&self) -> bool {
        false
    }

    unsafe fn launch(&self, ticket: Ticket, launch: &Launch<'_>) -> Result<()> {
        let kernel: &Foreign = launch.native.downcast_ref().ok_or_else(Operation::foreign)?;
        let (mut values, mut shared) = (Vec::<*mut c_void>::new(), 0);
        for argument in launch.arguments {
            let (value, size) = match argument {
                Argument::Value(bytes) => (bytes.as_ptr(), bytes.len()),
                Argument::Pointer { address, .. } => {
                    (ptr::from_ref(address).cast(), size_of::<usize>())
                }
                Argument::Local(bytes) => {
                    shared += bytes;
                    continue;
                }
            };
            let (nth, sizes) = (values.len(), kernel.sizes.as_deref().unwrap_or_default());
            if let Some(wanted) = sizes.get(nth).filter(|&&wanted| wanted != size) {
                return Err(ErrorKind::InvalidArgument.because(format!(
                    "its parameter {nth} has {wanted} bytes, and was given {size}"
                )));
            }
            values.push(value.cast_mut().cast());
        }
        let context = self.enter()?;
        let stream = context.streams[ticket.stream].handle_for(false)?;
        // SAFETY: the caller's promise, and the context is current.
        unsafe { kernel.function.launch(stream, launch.group, launch.groups, shared, &mut values) }
    }

    unsafe fn lend(&self, ticket: Ticket, _: &[Location], body: &mut Body<'_>) -> Result<()> {
        let context = self.enter()?;
        body(context.streams[ticket.stream].handle_for(false)?.cast())
    }
}
