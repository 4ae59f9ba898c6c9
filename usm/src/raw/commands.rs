//! Commands on raw allocations. Each takes `&queue`, or `queue.command()` with events and a label.

use usm_language::types::as_bytes;
use usm_runtime::driver::Hint;
use usm_runtime::{Because, End};

use super::Place;
use crate::array::bytes_of;
use crate::{Advice, Command, Data, ErrorKind, Event, Ptr, Queue, Result};

/// The bytes of a range that is said to exist, so that an overflow is no lack of memory.
fn length<T: Data>(len: usize) -> Result<usize> {
    bytes_of::<T>(len).map_err(|_| {
        ErrorKind::InvalidArgument.because(format!("no allocation has {len} elements of this type"))
    })
}

/// # Safety
///
/// As for [`copy`] and [`upload`].
unsafe fn transfer<T: Data>(command: Command<'_>, from: End, to: End, len: usize) -> Result<Event> {
    // SAFETY: the caller's promise.
    unsafe { command.direct()?.copy_raw(from, to, length::<T>(len)?) }.map(Event)
}

/// Copies `len` elements between allocations of the queue's device, of any kinds.
///
/// # Safety
///
/// Until the command has ended, nothing else writes the source or uses the destination.
pub unsafe fn copy<'a, T: Data>(
    command: impl Into<Command<'a>>,
    from: Ptr<T>,
    to: Ptr<T>,
    len: usize,
) -> Result<Event> {
    // SAFETY: the caller's promise.
    unsafe { transfer::<T>(command.into(), End::Raw(from.addr()), End::Raw(to.addr()), len) }
}

/// As [`copy`], from any memory of the host. It returns at once, and not when the source has been read.
///
/// # Safety
///
/// As for [`copy`], and the source stays valid until then, even if the command fails. If that is
/// with [`DeviceLost`](ErrorKind::DeviceLost), nothing says that the copy has stopped: leak the source.
pub unsafe fn upload<'a, T: Data>(
    command: impl Into<Command<'a>>,
    from: *const T,
    to: Ptr<T>,
    len: usize,
) -> Result<Event> {
    // SAFETY: the caller's promise.
    unsafe {
        transfer::<T>(command.into(), End::Host(from.expose_provenance()), End::Raw(to.addr()), len)
    }
}

/// As [`copy`], to any memory of the host. It returns at once, and not when the data has arrived.
///
/// # Safety
///
/// As for [`upload`], of the destination.
pub unsafe fn download<'a, T: Data>(
    command: impl Into<Command<'a>>,
    from: Ptr<T>,
    to: *mut T,
    len: usize,
) -> Result<Event> {
    // SAFETY: the caller's promise.
    unsafe {
        transfer::<T>(command.into(), End::Raw(from.addr()), End::Host(to.expose_provenance()), len)
    }
}

/// Sets `len` elements, of any size.
///
/// # Safety
///
/// Until the command has ended, nothing else uses them.
pub unsafe fn fill<'a, T: Data>(
    command: impl Into<Command<'a>>,
    to: Ptr<T>,
    value: T,
    len: usize,
) -> Result<Event> {
    // SAFETY: the caller's promise, and the range holds whole values.
    unsafe { command.into().direct()?.fill_raw(to.addr(), length::<T>(len)?, as_bytes(&[value])) }
        .map(Event)
}

/// Starts to move `len` elements of a shared allocation ahead of their use. It is a hint, and does
/// nothing to the other kinds.
pub fn migrate<'a, T: Data>(
    command: impl Into<Command<'a>>,
    start: Ptr<T>,
    len: usize,
    to: Place,
) -> Result<Event> {
    command
        .into()
        .direct()?
        .hint(start.addr(), length::<T>(len)?, Hint::Migrate(to.space()))
        .map(Event)
}

/// Says how `len` elements of a shared allocation are going to be used. It is a hint, and does
/// nothing to the other kinds.
pub fn advise<'a, T: Data>(
    command: impl Into<Command<'a>>,
    start: Ptr<T>,
    len: usize,
    advice: Advice,
) -> Result<Event> {
    command.into().direct()?.hint(start.addr(), length::<T>(len)?, Hint::Advise(advice)).map(Event)
}

/// Frees an allocation once every earlier command of `queue` has ended, and every one that may use it
/// on the device's other queues: raw commands, kernels that follow a [`Ptr`], and host tasks.
///
/// It returns at once. Freeing [`Ptr::NULL`] does nothing.
///
/// # Safety
///
/// Only those commands use the allocation from now on.
pub unsafe fn free<T>(queue: &Queue, base: Ptr<T>) -> Result<Event> {
    queue.command().inner().free_raw(base.addr(), true).map(Event)
}

/// As [`free`], once these events have ended, well or not.
///
/// # Safety
///
/// Nothing uses the allocation after that.
pub unsafe fn free_after<T>(queue: &Queue, base: Ptr<T>, events: &[Event]) -> Result<Event> {
    events
        .iter()
        .fold(queue.command(), Command::after)
        .inner()
        .free_raw(base.addr(), false)
        .map(Event)
}

/// As [`free`], and waits for those commands.
///
/// # Safety
///
/// As for [`free`].
pub unsafe fn free_blocking<T>(queue: &Queue, base: Ptr<T>) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { free(queue, base) }?.wait()
}
