//! What a back end implements.
//!
//! # The rules
//!
//! A back end allocates, copies, fills, compiles, launches, and says how far a stream has got. It
//! holds no policy. A *stream* is an in-order queue. The runtime hands over one command as any
//! number of [`Driver::order`] calls, perhaps one [`Driver::time`], and any number of
//! [`Driver::enqueue`] calls, closed by one [`Driver::signal`].
//!
//! The runtime promises:
//!
//! - One thread at a time hands over commands to a stream. Every other call may come from any thread.
//! - A stream's numbers count up from 1, and at most [`STREAM_DEPTH`] are not yet known to be complete.
//! - No operation is empty or exceeds a limit in [`Info`], and a copy's ends do not overlap.
//! - Memory stays allocated until the back end has reported every operation on it complete.
//!
//! The back end promises:
//!
//! - It reports a command complete only when the device has finished with it, and what it wrote to
//!   host-visible memory can be read.
//! - Every signalled command completes without a further call than [`Driver::progress`].
//! - It returns errors, and never panics. An error from `order`, `signal`, `progress` or `wait`
//!   means that the device is lost, as does `DeviceLost` from `enqueue`. Any other leaves it usable.
//! - Once `wait` has returned, even with an error, the command touches no memory but the driver's own.
//!   It returns even if the command's `signal` failed.

pub mod audit;
pub mod cache;
pub mod cpu;
mod info;
pub mod interop;
pub mod library;

use std::any::Any;
use std::ops::Range;
use std::time::Duration;

use usm_ir as ir;
use usm_language::chain::Code;
use usm_language::host::races::Extent;
use usm_language::launch::Arguments;

pub use info::{DeviceKind, Info, Sharing};

use audit::Auditor;
use interop::Interop;
use library::{Library, Multiply};

use crate::support::{Because, Error, ErrorKind, Result};

/// The most commands that one stream has in flight.
pub const STREAM_DEPTH: u64 = 1024;

/// Where memory lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The device's own memory.
    Device,
    /// Host memory. Kernels reach what their driver allocates here, unless memory is
    /// [separate](crate::Sharing::Separate).
    Host,
}

/// One allocation of a driver.
#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    /// Where it lives.
    pub space: Space,
    /// Its first byte. A host pointer's provenance is exposed.
    pub address: usize,
    /// Its length.
    pub bytes: usize,
    /// Whatever else the back end needs to free it.
    pub handle: usize,
}

/// The three kinds of unified shared memory that a raw allocation can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RawKind {
    /// The memory is the device's own, and only that device can use it.
    Device,
    /// The memory stays on the host, where its device can use it too.
    Host,
    /// The host and the device can both use the memory, and the driver moves it between them.
    Shared,
}

/// An allocation for pointer code. All but its kind and size are hints.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// Who can use it.
    pub kind: RawKind,
    /// Its length, which is not zero.
    pub bytes: usize,
    /// Whether the host will write it, and seldom read it.
    pub write_combined: bool,
    /// Where a shared allocation should start out.
    pub placement: Option<Space>,
}

/// How a shared array is going to be used. Give it with `SharedArray::advise`.
///
/// Advice can change speed, and never changes a result. It concerns the array's *mirrors*, which
/// are its copies in devices' own memory. So it has no effect on a device that works on the array
/// in host memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Advice {
    /// Data moves when it is needed. Any number of devices keep a mirror up to date for as long as
    /// nothing writes the array.
    #[default]
    Default,
    /// The array is seldom written. Whatever a device writes is copied to the host at once, so that
    /// other readers find it there, and evicting the mirror copies nothing.
    ReadMostly,
    /// Kernels use little of the array. The device that it was made for works on it in host memory,
    /// across the bus, if it can. Recordings, stored pointers, and the copies and fills of a group
    /// still use a mirror.
    PreferHost,
    /// The array should stay on the device. When memory is short, its mirrors are the last to be
    /// evicted.
    PreferDevice,
}

/// What pointer code says about a range of a shared allocation.
#[derive(Clone, Copy, Debug)]
pub enum Hint {
    /// It is about to be needed there.
    Migrate(Space),
    /// It is going to be used so.
    Advise(Advice),
}

impl Hint {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Migrate(_) => "migrate",
            Self::Advise(_) => "advise",
        }
    }
}

/// A byte in host or device memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// Where it lives. Host memory in a copy need not come from this driver.
    pub space: Space,
    /// Its address there.
    pub address: usize,
}

impl Location {
    /// The address as a pointer, which the host may follow only if it shares this memory.
    pub fn pointer<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    pub(crate) fn plus(self, bytes: usize) -> Self {
        Self { address: self.address + bytes, ..self }
    }
}

/// Names a command that is with the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    /// The stream that runs it.
    pub stream: usize,
    /// Its place in that stream.
    pub number: u64,
}

impl Ticket {
    /// The error for asking when a command ran that was not timed.
    pub fn untimed() -> Error {
        ErrorKind::Driver.because("the command was not timed")
    }
}

/// A kernel, or a series of operations, in the form that its back end runs.
pub type Native = dyn Any + Send + Sync;

/// Takes operations, one at a time.
pub type Sink<'a> = dyn FnMut(Operation<'_>) -> Result<()> + 'a;

/// One thing for a stream to do. It is borrowed only until `enqueue` returns.
#[derive(Clone, Copy, Debug)]
pub enum Operation<'a> {
    /// Copies bytes. Where the device has memory of its own, at least one end is device memory.
    Copy {
        /// The source.
        from: Location,
        /// The destination.
        to: Location,
        /// The length.
        bytes: usize,
    },
    /// Repeats a pattern. Where the device has memory of its own, the destination is there.
    Fill {
        /// The destination, a multiple of the pattern's length.
        to: Location,
        /// The pattern, whose length is a power of two.
        pattern: &'a [u8],
        /// The length, a multiple of the pattern's.
        bytes: usize,
    },
    /// Runs a kernel.
    Launch(Launch<'a>),
    /// Has the [`Driver::library`] multiply matrices.
    Multiply(Multiply<'a>),
    /// Runs what [`Driver::record`] returned, which stays alive until the command is complete.
    Replay(&'a Native),
}

impl Operation<'_> {
    /// The error for being given what another back end compiled or recorded.
    pub fn foreign() -> Error {
        ErrorKind::Driver.because("the kernel or recording is another back end's")
    }
}

/// A box of work-groups of one kernel. Extents list the slowest dimension first.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// What [`Driver::compile`] returned.
    pub native: &'a Native,
    /// What it was compiled from.
    pub kernel: &'a ir::Kernel,
    /// The values of [`ir::Kernel::inputs`].
    pub arguments: &'a Arguments,
    /// The number of work-groups.
    pub groups: [usize; 3],
    /// The allocations that the kernel may reach through stored pointers.
    pub indirect: &'a [Location],
}

impl<'a> Launch<'a> {
    /// What [`Driver::compile`] returned, as its own type.
    pub fn native<T: Any>(&self) -> Result<&'a T> {
        self.native.downcast_ref().ok_or_else(Operation::foreign)
    }
}

/// One device of one back end.
///
/// # Safety
///
/// An implementation keeps the back end's promises at the top of this module, and [`Info`] is true.
pub unsafe trait Driver: Send + Sync + 'static {
    /// The properties of the device.
    fn info(&self) -> &Info;

    /// Allocates initialised memory of any contents. Being short of it is `OutOfMemory`.
    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation>;

    /// Whether [`allocate_raw`](Self::allocate_raw) has this kind.
    fn offers(&self, kind: RawKind) -> bool {
        let least = match kind {
            RawKind::Device => Sharing::Separate,
            RawKind::Host => Sharing::Discrete,
            RawKind::Shared => Sharing::Allocations,
        };
        self.info().has_addresses && self.info().sharing >= least
    }

    /// As [`allocate`](Self::allocate), for a kind that it offers. Kernels reach the result by its
    /// address. Its space says who copies and fills it: the device does all that is in its own.
    fn allocate_raw(&self, request: Request) -> Result<Allocation> {
        let space = if request.kind == RawKind::Device { Space::Device } else { Space::Host };
        self.allocate(space, request.bytes)
    }

    /// Whether [`Launch::indirect`] has to list raw allocations too.
    fn needs_indirect_list(&self) -> bool {
        true
    }

    /// Frees memory. It may block.
    ///
    /// # Safety
    ///
    /// The allocation came from this driver, and nothing uses it any more.
    unsafe fn free(&self, allocation: Allocation) -> Result<()>;

    /// Compiles a kernel that needs only what the device has. It is the translation of `code`.
    fn compile(&self, code: &Code, kernel: &ir::Kernel) -> Result<Box<Native>>;

    /// Whether the back end has a use for the optimised IR of a kernel with such work-groups. If
    /// not, the kernel is only translated to check it.
    fn gains_by_optimising(&self, _code: &Code, _group: [usize; 3]) -> bool {
        true
    }

    /// Whether the back end checks where kernels' stored pointers lead, and so needs
    /// [`declare`](Self::declare).
    fn checks_pointers(&self) -> bool {
        false
    }

    /// Lists all the memory that the pointers of the next command on `stream` may lead to.
    fn declare(&self, _stream: usize, _extents: Vec<Extent>) -> Result<()> {
        Ok(())
    }

    /// The most work-items in a work-group of a compiled kernel. If it was compiled for more, it
    /// is never launched.
    fn group_limit(&self, _kernel: &Native) -> usize {
        usize::MAX
    }

    /// Makes what `stream` is given next wait for a signalled command of another stream.
    fn order(&self, stream: usize, after: Ticket) -> Result<()>;

    /// Has the device note when the command that `ticket` will name starts and ends.
    fn time(&self, ticket: Ticket) -> Result<()>;

    /// When a timed command ran, on a clock that all streams share and whose origin is the back
    /// end's choice. It is asked for once, when the command is complete.
    fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>>;

    /// Keeps the operations that `list` gives to its argument, in order and without running them,
    /// if the driver can replay them for less than it costs to enqueue each.
    ///
    /// # Safety
    ///
    /// The runtime's promises hold for each operation, now and whenever the result is replayed.
    unsafe fn record(
        &self,
        _list: &mut dyn FnMut(&mut Sink<'_>) -> Result<()>,
    ) -> Result<Option<Box<Native>>> {
        Ok(None)
    }

    /// Adds an operation to the command that `ticket` will name.
    ///
    /// # Safety
    ///
    /// The runtime's promises hold, and no conflicting access is unordered with this one.
    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()>;

    /// As [`enqueue`](Self::enqueue), for a hint, which a driver may ignore.
    ///
    /// # Safety
    ///
    /// The range is not empty, and lies in a shared allocation of this driver.
    unsafe fn hint(
        &self,
        _ticket: Ticket,
        _at: Location,
        _bytes: usize,
        _hint: Hint,
    ) -> Result<()> {
        Ok(())
    }

    /// Closes a command, which may have no operation.
    fn signal(&self, ticket: Ticket) -> Result<()>;

    /// The highest number up to which the stream is complete. It does not wait.
    fn progress(&self, stream: usize) -> Result<u64>;

    /// Blocks until a signalled command is complete.
    fn wait(&self, ticket: Ticket) -> Result<()>;

    /// The message of the panic that one of a command's fault records marks, on a back end that runs
    /// kernels as Rust. It is asked for once.
    fn take_panic(&self, _ticket: Ticket, _record: usize) -> Option<String> {
        None
    }

    /// Whether the exit returns to the driver all that nothing uses, and then calls
    /// [`close`](Self::close). Only a leak checker gains by that.
    fn is_closed_at_exit(&self) -> bool {
        false
    }

    /// Lets go of the driver's objects. No command is in flight, and every later call may fail.
    fn close(&self) {}

    /// Its way in for the user's own kernels, calls and memory, if it has a driver to share.
    fn interop(&self) -> Option<&dyn Interop> {
        None
    }

    /// What multiplies matrices faster than a kernel would, if it knows of such a library.
    fn library(&self) -> Option<&dyn Library> {
        None
    }

    /// What checks this device's accesses, if it is a test device.
    fn auditor(&self) -> Option<&dyn Auditor> {
        None
    }
}

/// What a back end found on this machine.
#[derive(Default)]
pub struct Discovery {
    /// The usable devices.
    pub drivers: Vec<Box<dyn Driver>>,
    /// Why the back end, or one of its devices, is not usable.
    pub absences: Vec<String>,
}

impl Discovery {
    /// Collects a back end's attempts to open each device, or its reason for having none to try.
    pub fn of<D: Driver>(attempts: Result<Vec<Result<D, String>>, String>) -> Self {
        let mut found = Self::default();
        for attempt in attempts.unwrap_or_else(|reason| vec![Err(reason)]) {
            match attempt {
                Ok(driver) => found.drivers.push(Box::new(driver)),
                Err(reason) => found.absences.push(reason),
            }
        }
        found
    }
}
