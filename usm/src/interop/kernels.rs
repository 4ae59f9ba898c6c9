//! Kernels in the drivers' own languages.

use std::fmt;
use std::sync::Arc;

use usm_language::types::as_bytes;
use usm_runtime::interop::Argument;
use usm_runtime::{Given, Indirect};

use super::Source;
use crate::range::sealed::Sealed;
use crate::{Command, Data, Device, ErrorKind, Event, Input, NdRange, Output, Ptr, Result};

/// Existing kernels, built for one device. It may be dropped while they run.
pub struct Module(usm_runtime::Module);

impl Module {
    /// Builds `source` with the options of the driver's compiler, which spaces separate. An error
    /// of the kind `Compile` holds the compiler's log.
    ///
    /// # Safety
    ///
    /// A SPIR-V module is valid, and needs only what the device has. Drivers do not check that.
    pub unsafe fn build(device: &Device, source: Source<'_>, options: &str) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { usm_runtime::Module::build(&device.inner, source, options) }.map(Self)
    }

    /// The kernel of that name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.0.kernel(name).map(Kernel)
    }
}

/// One kernel of a [`Module`].
#[derive(Clone)]
pub struct Kernel(Arc<usm_runtime::Kernel>);

impl Kernel {
    /// A call with no arguments yet. Add one for each parameter, in order.
    pub fn call(&self) -> KernelCall<'_> {
        KernelCall { kernel: self, arguments: Vec::new() }
    }
}

/// A [`Kernel`] with its arguments.
#[must_use = "a call does nothing until it is launched"]
pub struct KernelCall<'a> {
    kernel: &'a Kernel,
    arguments: Vec<Given<'a>>,
}

impl<'a> KernelCall<'a> {
    fn with(mut self, argument: Given<'a>) -> Self {
        self.arguments.push(argument);
        self
    }

    /// Adds a value, whose bytes are passed as they are.
    pub fn value<T: Data>(self, value: T) -> Self {
        self.with(Given::Other(Argument::Value(as_bytes(&[value]).into())))
    }

    /// Adds a pointer to an array that the kernel only reads. It is null if that is empty.
    pub fn reads<T: Data>(self, array: &'a (impl Input<T> + ?Sized)) -> Self {
        self.with(Given::Array(Indirect { view: array.operand().view, writes: false }))
    }

    /// Adds a pointer to an array that the kernel may read and write.
    pub fn writes<T: Data>(self, array: &'a mut (impl Output<T> + ?Sized)) -> Self {
        self.with(Given::Array(Indirect { view: (*array).operand().view, writes: true }))
    }

    /// Adds a pointer whose use is not recorded, such as one from [`raw`](crate::raw).
    pub fn pointer<T: Data>(self, pointer: Ptr<T>) -> Self {
        let address = pointer.addr();
        self.with(Given::Other(Argument::Pointer { address, bytes: None }))
    }

    /// Adds local memory for `len` values. In CUDA that is no parameter, and is added to the
    /// launch's dynamic shared memory.
    pub fn local<T: Data>(self, len: usize) -> Self {
        self.with(Given::Other(Argument::Local(len.saturating_mul(size_of::<T>()))))
    }

    /// Runs the kernel, as a command of `&q` or `q.command()`. The last dimension of the range is
    /// the driver's first. The padding of a covering range runs too.
    ///
    /// # Safety
    ///
    /// Each argument has the type of its parameter. The kernel has no undefined behaviour over this
    /// range. It touches arrays only within the ranges that the call or the command declares, and
    /// writes only those that are declared as written.
    pub unsafe fn launch<'q, const D: usize>(
        self,
        command: impl Into<Command<'q>>,
        range: NdRange<D>,
    ) -> Result<Event> {
        let (command, kernel) = (command.into(), &self.kernel.0);
        let device = &command.queue.device().inner;
        let range = range.geometry().map_err(|problem| {
            device.refuse_launch(ErrorKind::InvalidArgument, kernel.name(), &problem)
        })?;
        // SAFETY: the caller's promise. The call and the command hold a `&mut` borrow of each array
        // that may be written.
        unsafe { command.inner().launch_foreign(kernel, range, self.arguments, &command.indirect) }
            .map(Event)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").finish_non_exhaustive()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.0.name()).finish()
    }
}

impl fmt::Debug for KernelCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelCall").field("kernel", self.kernel).finish_non_exhaustive()
    }
}
