//! Kernels in the drivers' own languages.

use std::fmt;
use std::sync::Arc;

use usm_language::types::as_bytes;
use usm_runtime::interop::Argument;
use usm_runtime::{Given, Indirect};

use super::Source;
use crate::range::sealed::Sealed;
use crate::{Command, Data, Device, ErrorKind, Event, Input, NdRange, Output, Ptr, Result};

/// A set of existing kernels, built for one device from a language that its driver takes.
///
/// [The documentation of `interop`](crate::interop) has an example. A module may be dropped while
/// its kernels are still in use.
pub struct Module(usm_runtime::Module);

impl Module {
    /// Builds `source` for a device. `options` are passed to the driver's compiler, and are
    /// separated by spaces.
    ///
    /// # Errors
    ///
    /// - `Compile` if the compiler rejects the source. The message holds the compiler's log.
    /// - `Unsupported` if the device does not take this language, or if the source is CUDA C++ and
    ///   no suitable NVRTC can be loaded. The host device takes no language.
    /// - `InvalidArgument` if the source is empty, if its text or the options hold a zero byte, or
    ///   if bytes that should be SPIR-V do not start as SPIR-V does. PTX takes no options.
    /// - `Driver` if the driver fails for another reason.
    ///
    /// # Safety
    ///
    /// If the source is SPIR-V, the module must be valid, and must need only what the device has.
    /// Drivers do not check that.
    pub unsafe fn build(device: &Device, source: Source<'_>, options: &str) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { usm_runtime::Module::build(&device.inner, source, options) }.map(Self)
    }

    /// Looks up one of the module's kernels by its name.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if the module has no such kernel. In CUDA C++, a kernel keeps its
    /// name only if it is declared `extern "C"`. Returns `Driver` if the driver fails for another
    /// reason.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.0.kernel(name).map(Kernel)
    }
}

/// One kernel of a [`Module`]. To launch it, start with [`call`](Self::call).
#[derive(Clone)]
pub struct Kernel(Arc<usm_runtime::Kernel>);

impl Kernel {
    /// Starts a call of the kernel, with no arguments yet. Add an argument for each parameter, in
    /// order, and then [launch](KernelCall::launch) the call.
    pub fn call(&self) -> KernelCall<'_> {
        KernelCall { kernel: self, arguments: Vec::new() }
    }
}

/// A call of a [`Kernel`] that is being given its arguments. Each method but
/// [`launch`](Self::launch) adds the next argument.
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

    /// Adds a pointer to an array that the kernel only reads. The pointer is null if the array is
    /// empty.
    pub fn reads<T: Data>(self, array: &'a (impl Input<T> + ?Sized)) -> Self {
        self.with(Given::Array(Indirect { view: array.operand().view, writes: false }))
    }

    /// Adds a pointer to an array that the kernel may read and write. The pointer is null if the
    /// array is empty.
    pub fn writes<T: Data>(self, array: &'a mut (impl Output<T> + ?Sized)) -> Self {
        self.with(Given::Array(Indirect { view: (*array).operand().view, writes: true }))
    }

    /// Adds a pointer that `usm` does not track, such as one from [`raw`](crate::raw). You order
    /// its uses yourself.
    pub fn pointer<T: Data>(self, pointer: Ptr<T>) -> Self {
        let address = pointer.addr();
        self.with(Given::Other(Argument::Pointer { address, bytes: None }))
    }

    /// Adds local memory for `len` values of `T`, which each work-group gets for itself.
    ///
    /// CUDA has no parameters of that kind, so there the size is added to the launch's dynamic
    /// shared memory.
    pub fn local<T: Data>(self, len: usize) -> Self {
        self.with(Given::Other(Argument::Local(len.saturating_mul(size_of::<T>()))))
    }

    /// Submits the kernel to run over `range`, and returns without waiting. `command` is a
    /// `&Queue`, or a [`Command`] with events, a label or further declared arrays.
    ///
    /// The last dimension of the range is the driver's dimension 0, or `x`. If the range was made
    /// by [`NdRange::covering`], the work-items that pad it run too, so the kernel has to test its
    /// index.
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument`, and submits nothing, in these cases:
    ///
    /// - The kernel was built for another device, or an array belongs to another device.
    /// - The work-groups do not divide the range, or they are too large or too many for the device.
    /// - An argument of local memory is empty, or those arguments together are too large for the
    ///   device.
    /// - The number of arguments is wrong. On CUDA, that is detected from driver 12.4 on.
    /// - The call is inside the closure of the queue's `group` or `record`.
    ///
    /// Returns `OutOfMemory` if an array cannot be given its memory. What the driver refuses later
    /// fails the command.
    ///
    /// # Safety
    ///
    /// Each argument must have the type of its parameter, and the kernel must have no undefined
    /// behaviour over this range. It may touch an array only within the ranges that the call or the
    /// command declares, and may write only the ranges that are declared with `writes`.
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
