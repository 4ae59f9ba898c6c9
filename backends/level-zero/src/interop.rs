//! The user's own modules, calls and memory.

use std::ffi::CStr;
use std::sync::Arc;

use usm_runtime::Result;
use usm_runtime::driver::{Location, Native, Operation, Ticket};
use usm_runtime::interop::{Body, Built, Handles, Interop, Launch, Source, refuse};

use crate::LevelZero;
use crate::kernel::Kernel;
use crate::module::Module;
use crate::stream::MOST_RESIDUE;

impl Interop for LevelZero {
    fn handles(&self) -> Result<Handles> {
        let context = &self.open()?.context;
        Ok(Handles::LevelZero {
            driver: self.properties.driver.0.cast(),
            context: context.handle().cast(),
            device: context.device().cast(),
        })
    }

    unsafe fn build(&self, source: Source<'_>, options: &str) -> Result<Arc<Native>> {
        let Source::SpirV(bytes) = source else { return Err(refuse(source, "SPIR-V")) };
        let (context, options) =
            (&self.open()?.context, Vec::from_iter(options.split_whitespace()));
        // SAFETY: the caller's promise.
        Ok(unsafe { Module::build(context, &self.info, "module", bytes, &options) }?)
    }

    fn kernel(&self, module: &Arc<Native>, name: &CStr) -> Result<Option<Built>> {
        let module = module.clone().downcast::<Module>().map_err(|_| Operation::foreign())?;
        let Some((mut kernel, properties)) = Kernel::new(module, name)? else { return Ok(None) };
        kernel.allow_indirect_access()?;
        let parameters = Some(properties.numKernelArgs as usize);
        Ok(Some(Built { native: Box::new(kernel), parameters }))
    }

    unsafe fn launch(&self, ticket: Ticket, launch: &Launch<'_>) -> Result<()> {
        let kernel: &Kernel = launch.native.downcast_ref().ok_or_else(Operation::foreign)?;
        let stream = &self.open()?.streams[ticket.stream];
        // SAFETY: the caller's promise.
        stream.append_keeping(ticket.number, Box::default(), MOST_RESIDUE, |slot, _| unsafe {
            kernel.launch_foreign(launch, slot)
        })
    }

    unsafe fn lend(&self, ticket: Ticket, _: &[Location], body: &mut Body<'_>) -> Result<()> {
        self.open()?.streams[ticket.stream].enclose(ticket.number, |list| body(list.cast()))
    }
}
