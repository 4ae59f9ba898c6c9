//! What a back end implements so that the user's own kernels, calls and memory can join the graph.
//!
//! The rules of [`driver`](crate::driver) hold here too. [`Interop::launch`] and [`Interop::lend`]
//! each stand for one `enqueue`.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use super::{Allocation, Location, Native, Space, Ticket};
use crate::support::{Because, Error, ErrorKind, Result};

/// The code of existing kernels, from which a module is built.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Source<'a> {
    /// OpenCL C, for the back end `opencl`.
    OpenClC(&'a str),
    /// CUDA C++, for `cuda`. Its kernels are declared `extern "C"`.
    CudaC(&'a str),
    /// PTX, for `cuda`.
    Ptx(&'a str),
    /// The bytes of a SPIR-V module, for `level-zero`, and for `opencl` where the driver takes it.
    SpirV(&'a [u8]),
}

/// The error for a language that a device does not take.
pub fn refuse(source: Source<'_>, taken: &str) -> Error {
    let language = match source {
        Source::OpenClC(_) => "OpenCL C",
        Source::CudaC(_) => "CUDA C++",
        Source::Ptx(_) => "PTX",
        Source::SpirV(_) => "SPIR-V",
    };
    ErrorKind::Unsupported.because(format!("it takes {taken}, and not {language}"))
}

/// The driver's own handles for a device, to pass to other code that uses the same driver.
///
/// They are valid for as long as the device is. Do not release them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Handles {
    /// The handles of an OpenCL device.
    OpenCl {
        /// A `cl_context`.
        context: *mut c_void,
        /// A `cl_device_id`.
        device: *mut c_void,
    },
    /// The handle of a CUDA device.
    Cuda {
        /// A `CUcontext`.
        context: *mut c_void,
    },
    /// The handles of a Level Zero device.
    LevelZero {
        /// A `ze_driver_handle_t`.
        driver: *mut c_void,
        /// A `ze_context_handle_t`.
        context: *mut c_void,
        /// A `ze_device_handle_t`.
        device: *mut c_void,
    },
}

// SAFETY: they are only numbers until an unsafe call is given one, and none belongs to a thread.
unsafe impl Send for Handles {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handles {}

/// One argument of an existing kernel.
#[derive(Clone, Debug)]
pub enum Argument {
    /// Bytes that are passed as they are.
    Value(Box<[u8]>),
    /// Memory of the device.
    Pointer {
        /// Zero for an empty array.
        address: usize,
        /// Its length, if it is an array.
        bytes: Option<usize>,
    },
    /// So many bytes of local memory, which are not zero.
    Local(usize),
}

/// What a driver knows of an existing kernel.
pub struct Built {
    /// The kernel, which keeps its module.
    pub native: Box<Native>,
    /// The number of its parameters, if the driver can tell.
    pub parameters: Option<usize>,
}

/// A launch of an existing kernel. Extents list the slowest dimension first.
pub struct Launch<'a> {
    /// What [`Interop::kernel`] returned.
    pub native: &'a Native,
    /// How many of the last extents count.
    pub dimensions: usize,
    /// The size of a work-group.
    pub group: [usize; 3],
    /// The number of work-groups.
    pub groups: [usize; 3],
    /// The arguments, in order.
    pub arguments: &'a [Argument],
    /// The allocations that the kernel may reach through stored pointers.
    pub indirect: &'a [Location],
}

/// Memory that the user allocated.
#[derive(Clone, Copy, Debug)]
pub enum Lent {
    /// An address on the device.
    Pointer(usize),
    /// A `cl_mem`.
    Buffer(*mut c_void),
}

impl Lent {
    /// The memory, as a back end that knows only addresses takes it.
    pub fn at_address(self, bytes: usize) -> Result<Allocation> {
        let Self::Pointer(address) = self else {
            return Err(ErrorKind::Unsupported.because("it uses pointers, and not buffers"));
        };
        Ok(Allocation { space: Space::Device, address, bytes, handle: 0 })
    }
}

/// The user's calls on a queue of the driver.
pub type Body<'a> = dyn FnMut(*mut c_void) -> Result<()> + 'a;

/// A back end's way in for what the user has made with its driver.
pub trait Interop {
    /// The driver's handles.
    fn handles(&self) -> Result<Handles>;

    /// Builds a module. A `Compile` error holds the compiler's log.
    ///
    /// # Safety
    ///
    /// A binary is valid.
    unsafe fn build(&self, source: Source<'_>, options: &str) -> Result<Arc<Native>>;

    /// A kernel of what [`build`](Self::build) returned, if it has one of that name.
    fn kernel(&self, module: &Arc<Native>, name: &CStr) -> Result<Option<Built>>;

    /// Whether local memory is a parameter, and not a property of the launch.
    fn has_local_parameters(&self) -> bool {
        true
    }

    /// Adds a launch to the command that `ticket` will name.
    ///
    /// # Safety
    ///
    /// As for `enqueue`, and the arguments suit the kernel.
    unsafe fn launch(&self, ticket: Ticket, launch: &Launch<'_>) -> Result<()>;

    /// Gives `body` the stream's queue. What it puts there is part of the command, even if it fails.
    ///
    /// # Safety
    ///
    /// As for `enqueue`, and that work touches only `used` and memory of the user's own.
    unsafe fn lend(&self, ticket: Ticket, used: &[Location], body: &mut Body<'_>) -> Result<()>;

    /// The buffer that holds an address of the device, and the offset there, if it uses buffers.
    fn buffer_at(&self, _address: usize) -> Option<(*mut c_void, usize)> {
        None
    }

    /// Lets operations use the first `bytes` of some memory, which are not zero.
    ///
    /// # Safety
    ///
    /// The memory stays valid until it is [disowned](Self::disown).
    unsafe fn adopt(&self, memory: Lent, bytes: usize) -> Result<Allocation> {
        memory.at_address(bytes)
    }

    /// Forgets adopted memory that nothing uses any more.
    fn disown(&self, _allocation: Allocation) {}
}
