//! The user's own programs, calls and memory.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

use opencl3::error_codes::{CL_INVALID_KERNEL_NAME, ClError};
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::program::Program;
use usm_runtime::Result;
use usm_runtime::driver::{Allocation, Location, Native, Operation, Ticket};
use usm_runtime::interop::{Argument, Body, Built, Handles, Interop, Launch, Lent, Source, refuse};
use usm_runtime::sync::Mutex;

use crate::language::Language;
use crate::last_uses::on_device;
use crate::memory::{Parameters, SubBuffer};
use crate::owned::Owned;
use crate::stream::Slot;
use crate::{OpenCl, failed, program};

struct Module(Mutex<Owned<Program>>);

struct Foreign {
    /// It holds its arguments, so it is locked from setting them until it is enqueued.
    kernel: Mutex<Owned<Kernel>>,
    module: Arc<Module>,
    name: String,
}

impl Module {
    fn kernel(&self, name: &str) -> Result<Owned<Kernel>, ClError> {
        Kernel::create(&self.0.lock(), name).map(Owned::new)
    }
}

impl OpenCl {
    /// Sets every parameter, and returns the parts of buffers that it made for them.
    ///
    /// # Safety
    ///
    /// The arguments suit the kernel.
    unsafe fn pass_all(&self, kernel: &Kernel, arguments: &[Argument]) -> Result<Vec<SubBuffer>> {
        let place = |argument: &Argument| match *argument {
            Argument::Pointer { address, .. } => self.memory.buffer_at(address),
            _ => None,
        };
        // A kernel may not use a buffer beside a part of it.
        let is_divided =
            |buffer| arguments.iter().filter_map(place).any(|at| at.0 == buffer && at.1 > 0);
        let (mut parameters, mut parts) = (Parameters { kernel, next: 0 }, Vec::new());
        for argument in arguments {
            // SAFETY: the caller's promise. A buffer stays alive while its command does.
            unsafe {
                match (argument, place(argument)) {
                    (Argument::Value(bytes), _) => parameters.push(&bytes[..]),
                    (&Argument::Local(bytes), _) => parameters.push_local(bytes),
                    (&Argument::Pointer { bytes, .. }, Some((buffer, offset)))
                        if is_divided(buffer) =>
                    {
                        parts.push(SubBuffer::new(buffer, offset, bytes)?);
                        parameters.push(&parts[parts.len() - 1].get())
                    }
                    (_, Some((buffer, _))) => parameters.push(&buffer),
                    (Argument::Pointer { address: 0, .. }, None) if self.emitter.offsets => {
                        parameters.push(&ptr::null::<c_void>())
                    }
                    (&Argument::Pointer { address, .. }, None) => {
                        self.memory.pass(&mut parameters, address)
                    }
                }
            }?;
        }
        Ok(parts)
    }

    /// # Safety
    ///
    /// As for [`Interop::launch`].
    unsafe fn enqueue_foreign(&self, launch: &Launch<'_>, slot: Slot<'_>) -> Result<Event> {
        let foreign: &Foreign = launch.native.downcast_ref().ok_or_else(Operation::foreign)?;
        let (own, fresh);
        // A kernel keeps its list of allocations, which it cannot be told to forget.
        let kernel = if launch.indirect.is_empty() || !self.info.has_addresses {
            own = foreign.kernel.lock();
            &*own
        } else {
            fresh = foreign.module.kernel(&foreign.name).map_err(failed("clCreateKernel"))?;
            // SAFETY: the caller's promise, and the list is not empty.
            unsafe { self.memory.declare(&fresh, launch.indirect, 0) }?;
            &fresh
        };
        // SAFETY: the caller's promise. The driver keeps the kernel and the parts that it is given.
        unsafe {
            let _parts = self.pass_all(kernel, launch.arguments)?;
            program::enqueue(kernel, launch.dimensions, launch.group, launch.groups, slot)
        }
    }
}

impl Interop for OpenCl {
    fn handles(&self) -> Result<Handles> {
        Ok(Handles::OpenCl { context: self.context.get(), device: self.context.device })
    }

    unsafe fn build(&self, source: Source<'_>, options: &str) -> Result<Arc<Native>> {
        let (language, code) = match source {
            Source::OpenClC(text) => (Language::C, text.as_bytes()),
            Source::SpirV(bytes) if self.takes_spirv => (Language::SpirV, bytes),
            _ if self.takes_spirv => return Err(refuse(source, "OpenCL C and SPIR-V")),
            _ => return Err(refuse(source, "OpenCL C")),
        };
        self.calling(|| {
            let program = Owned::new(language.load(&self.context, code)?);
            let program = program::finish(&self.context, program, options)?;
            Ok(Arc::new(Module(Mutex::new(program))) as _)
        })
    }

    fn kernel(&self, module: &Arc<Native>, name: &CStr) -> Result<Option<Built>> {
        let module = module.clone().downcast::<Module>().map_err(|_| Operation::foreign())?;
        let name = name.to_string_lossy().into_owned();
        self.calling(|| {
            let kernel = match module.kernel(&name) {
                Err(ClError(CL_INVALID_KERNEL_NAME)) => return Ok(None),
                made => made.map_err(failed("clCreateKernel"))?,
            };
            let parameters = Some(kernel.num_args().map_err(failed("clGetKernelInfo"))? as usize);
            let native = Box::new(Foreign { kernel: Mutex::new(kernel), module, name });
            Ok(Some(Built { native, parameters }))
        })
    }

    unsafe fn launch(&self, ticket: Ticket, launch: &Launch<'_>) -> Result<()> {
        let direct = launch.arguments.iter().filter_map(|argument| match argument {
            Argument::Pointer { address, .. } => Some(*address),
            _ => None,
        });
        let used = || direct.chain(launch.indirect.iter().filter_map(on_device)).collect();
        // SAFETY: the caller's promise.
        let perform = |slot: Slot<'_>| unsafe { self.enqueue_foreign(launch, slot) };
        self.after_last_uses(ticket.stream, used, |stream| stream.enqueue(perform))
    }

    unsafe fn lend(&self, ticket: Ticket, used: &[Location], body: &mut Body<'_>) -> Result<()> {
        let mut outcome = Ok(());
        let used = || used.iter().filter_map(on_device).collect();
        self.after_last_uses(ticket.stream, used, |stream| {
            stream.enqueue(|slot| slot.mark())?;
            stream.enqueue(|slot| {
                outcome = body(slot.queue.get());
                // With no event after it, only a wait keeps the work within the command.
                slot.mark().inspect_err(|_| drop(slot.queue.finish()))
            })
        })?;
        outcome
    }

    fn buffer_at(&self, address: usize) -> Option<(*mut c_void, usize)> {
        self.memory.buffer_at(address)
    }

    unsafe fn adopt(&self, memory: Lent, bytes: usize) -> Result<Allocation> {
        // SAFETY: the caller's promise.
        self.calling(|| unsafe { self.memory.adopt(memory, bytes) }).inspect(|new| self.admit(new))
    }

    fn disown(&self, allocation: Allocation) {
        self.forget(&allocation);
        self.memory.disown(allocation);
    }
}
