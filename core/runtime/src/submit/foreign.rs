//! Launching the user's existing kernels.

use std::ffi::CString;
use std::sync::Arc;

use usm_language::launch::Geometry;

use super::launch::check_group;
use super::{Command, Indirect};
use crate::driver::Native;
use crate::driver::interop::{Argument, Source};
use crate::execute::{Device, Event, Foreign, Kernel, Work, check_device, exit, shown};
use crate::support::deferred::Deferred;
use crate::support::{Because, ErrorKind, Result, exiting};

/// Existing kernels, built for one device.
pub struct Module {
    native: Deferred<Arc<Native>>,
    device: Arc<Device>,
}

/// An argument of a [`Kernel`], as the user gives it.
pub enum Given<'a> {
    /// An array, whose use is recorded.
    Array(Indirect<'a>),
    /// Anything else.
    Other(Argument),
}

const SPIRV_MAGIC: u32 = 0x0723_0203;

fn check_source(source: Source<'_>, options: &str) -> Result<()> {
    let problem = match source {
        _ if options.contains('\0') => "an option has a zero byte",
        Source::SpirV(bytes)
            if bytes.len() < 20
                || !bytes.len().is_multiple_of(4)
                || !bytes.starts_with(&SPIRV_MAGIC.to_ne_bytes()) =>
        {
            "the bytes are not a SPIR-V module"
        }
        Source::OpenClC(text) | Source::CudaC(text) | Source::Ptx(text)
            if text.is_empty() || text.contains('\0') =>
        {
            "the source is empty, or has a zero byte"
        }
        _ => return Ok(()),
    };
    Err(ErrorKind::InvalidArgument.because(problem))
}

impl Module {
    /// Has the device's driver build a module, with these options for its compiler.
    ///
    /// # Safety
    ///
    /// If the source is a binary, it is a valid one.
    pub unsafe fn build(device: &Arc<Device>, source: Source<'_>, options: &str) -> Result<Self> {
        let interop = device.interop()?;
        // SAFETY: the caller's promise.
        let build = || unsafe { interop.build(source, options) };
        let built = check_source(source, options).and_then(|()| exiting::guarded(build));
        // A compiler installs exit handlers of its own.
        exit::hook();
        let native = built.map_err(|error| {
            error.kind().because(format!("cannot build a module for {}: {error}", device.name()))
        })?;
        Ok(Self { native: Deferred::new(native), device: device.clone() })
    }

    /// The kernel of that name.
    pub fn kernel(&self, name: &str) -> Result<Arc<Kernel>> {
        let interop = self.device.interop()?;
        let find = |name: CString| exiting::guarded(|| interop.kernel(&self.native, &name));
        let built = CString::new(name).map_or(Ok(None), find)?.ok_or_else(|| {
            ErrorKind::InvalidArgument.because(format!(
                "the module has no kernel `{name}`; in C++, declare it `extern \"C\"`"
            ))
        })?;
        let (name, built, device) = (name.into(), Deferred::new(built), self.device.clone());
        Ok(Arc::new(Kernel { name, built, device }))
    }
}

impl Kernel {
    /// Its name in the module.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn check(
        &self,
        device: &Arc<Device>,
        range: &Geometry,
        given: &[Given<'_>],
    ) -> Result<(), String> {
        if !Arc::ptr_eq(device, &self.device) {
            return Err(format!("it was built for {}", self.device.name()));
        }
        let info = device.info();
        check_group(range, info)?;
        let groups = range.groups(range.group.unwrap_or([1; 3]));
        if !groups.contains(&0) && (0..3).any(|axis| groups[axis] > info.max_groups[axis]) {
            let [groups, most] = [&groups, &info.max_groups].map(|n| shown(n, range.dimensions));
            return Err(format!("{groups:?} work-groups are more than the limit of {most:?}"));
        }

        let locals = given.iter().filter_map(|given| match given {
            Given::Other(Argument::Local(bytes)) => Some(*bytes),
            _ => None,
        });
        let bytes = locals.clone().fold(0, usize::saturating_add);
        if locals.clone().any(|bytes| bytes == 0) {
            return Err("an argument of local memory is empty".into());
        } else if bytes > info.local_memory {
            let most = info.local_memory;
            return Err(format!("{bytes} bytes of local memory are more than the limit of {most}"));
        }
        let are_parameters = device.interop().is_ok_and(|own| own.has_local_parameters());
        let count = given.len() - if are_parameters { 0 } else { locals.count() };
        match self.built.parameters {
            Some(wanted) if wanted != count => {
                Err(format!("it has {wanted} parameters, and was given {count} arguments"))
            }
            _ => Ok(()),
        }
    }
}

impl Command<'_> {
    /// Runs an existing kernel over a range that has work-groups.
    ///
    /// # Safety
    ///
    /// The arguments suit the kernel, which touches the arrays only as they say. Those that it may
    /// write are [exclusive](crate::View).
    pub unsafe fn launch_foreign(
        &self,
        kernel: &Arc<Kernel>,
        range: Geometry,
        given: Vec<Given<'_>>,
        indirect: &[Indirect<'_>],
    ) -> Result<Event> {
        let device = &self.queue.device;
        let refuse = |problem: String| {
            device.refuse_launch(ErrorKind::InvalidArgument, &kernel.name, &problem)
        };
        kernel.check(device, &range, &given).map_err(refuse)?;

        let mut arrays = Vec::new();
        let argument = |given| match given {
            Given::Other(argument) => argument,
            Given::Array(array) => {
                arrays.push(array);
                Argument::Pointer { address: 0, bytes: Some(array.view.bytes()) }
            }
        };
        let arguments = given.into_iter().map(argument).collect();
        let arrays = arrays.iter().chain(indirect);
        let checked = arrays.clone().try_for_each(|array| check_device(array.view, device));
        checked.map_err(|problem| refuse(format!("an array {problem}")))?;

        let operands = Indirect::operands(arrays, device);
        self.admit_operands(&operands)?;
        let group = range.group.unwrap_or([1; 3]);
        let work = match range.size.contains(&0) {
            true => Work::Marker(Foreign::NAME),
            false => Work::Foreign(Foreign { kernel: kernel.clone(), range, group, arguments }),
        };
        let command = Command { label: self.label.or(Some(&kernel.name)), ..*self };
        Ok(command.submit((Some(device), self.queue.stream), work, &operands))
    }
}
