//! Commands on raw allocations. Each takes `&queue`, or `queue.command()` with events and a label.

use usm_language::types::as_bytes;
use usm_runtime::driver::Hint;
use usm_runtime::{Because, End};

use super::Place;
use crate::array::bytes_of;
use crate::{Advice, Command, Data, ErrorKind, Event, Ptr, Queue, Result};

/// The bytes of `len` elements. The caller says that they exist, so an overflow is a wrong
/// argument, and not a lack of memory.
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

/// Submits a copy of `len` elements between raw allocations of the queue's device. They may be of
/// any kinds.
///
/// # Errors
///
/// Returns `InvalidArgument` if the two ranges overlap.
/// [The errors that every raw command has](crate::raw#errors) apply too.
///
/// # Safety
///
/// Until the command has ended, nothing else may write the source or use the destination.
pub unsafe fn copy<'a, T: Data>(
    command: impl Into<Command<'a>>,
    from: Ptr<T>,
    to: Ptr<T>,
    len: usize,
) -> Result<Event> {
    // SAFETY: the caller's promise.
    unsafe { transfer::<T>(command.into(), End::Raw(from.addr()), End::Raw(to.addr()), len) }
}

/// Submits a copy of `len` elements from any memory of the host into a raw allocation.
///
/// It returns at once, possibly before the source has been read.
///
/// # Errors
///
/// Returns `InvalidArgument` if `from` is null, or if the two ranges overlap.
/// [The errors that every raw command has](crate::raw#errors) apply too.
///
/// # Safety
///
/// Until the command has ended, even if it fails, the source must stay valid, and nothing else may
/// write the source or use the destination. If the command fails with
/// [`DeviceLost`](ErrorKind::DeviceLost), the copy may still be running, so leak the source.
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

/// Submits a copy of `len` elements from a raw allocation into any memory of the host.
///
/// It returns at once, so wait for its event before you read the destination.
///
/// # Errors
///
/// Returns `InvalidArgument` if `to` is null, or if the two ranges overlap.
/// [The errors that every raw command has](crate::raw#errors) apply too.
///
/// # Safety
///
/// Until the command has ended, even if it fails, the destination must stay valid, and nothing else
/// may write the source or use the destination. If the command fails with
/// [`DeviceLost`](ErrorKind::DeviceLost), the copy may still be running, so leak the destination.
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

/// Submits a command that sets `len` elements to `value`. The elements may be of any size.
///
/// # Errors
///
/// Fails only with [the errors that every raw command has](crate::raw#errors).
///
/// # Safety
///
/// Until the command has ended, nothing else may use those elements.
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

/// Starts to move `len` elements of a shared allocation to the host or the device, ahead of their
/// use there.
///
/// This is only a hint, and it does nothing to the other kinds of allocation.
///
/// # Errors
///
/// Fails only with [the errors that every raw command has](crate::raw#errors).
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

/// Tells the driver how `len` elements of a shared allocation are going to be used.
///
/// This is only a hint, and it does nothing to the other kinds of allocation.
///
/// # Errors
///
/// Fails only with [the errors that every raw command has](crate::raw#errors).
pub fn advise<'a, T: Data>(
    command: impl Into<Command<'a>>,
    start: Ptr<T>,
    len: usize,
    advice: Advice,
) -> Result<Event> {
    command.into().direct()?.hint(start.addr(), length::<T>(len)?, Hint::Advise(advice)).map(Event)
}

/// Frees an allocation once the commands that may be using it have ended. It returns without
/// waiting for them.
///
/// Those commands are all the earlier ones of `queue`, and on the device's other queues, the
/// earlier raw commands, kernels that follow a [`Ptr`], and host tasks. If one of them may stay
/// behind a closed gate, use [`free_after`]. Freeing [`Ptr::NULL`] does nothing.
///
/// # Errors
///
/// Returns `InvalidArgument` unless `base` is the start of a raw allocation of the queue's device
/// that has not been freed yet. It also does so inside the closure of the queue's `group` or
/// `record`.
///
/// # Safety
///
/// From this call on, nothing but those commands may use the allocation.
pub unsafe fn free<T>(queue: &Queue, base: Ptr<T>) -> Result<Event> {
    queue.command().inner().free_raw(base.addr(), true).map(Event)
}

/// Frees an allocation once the given events have ended, whether or not they have succeeded. It
/// returns without waiting for them.
///
/// # Errors
///
/// It has the same errors as [`free`].
///
/// # Safety
///
/// Nothing may use the allocation after those events have ended.
pub unsafe fn free_after<T>(queue: &Queue, base: Ptr<T>, events: &[Event]) -> Result<Event> {
    events
        .iter()
        .fold(queue.command(), Command::after)
        .inner()
        .free_raw(base.addr(), false)
        .map(Event)
}

/// Frees an allocation as [`free`] does, and waits for the commands that it follows.
///
/// # Errors
///
/// It has the same errors as [`free`]. It also returns `InvalidArgument` in a host task that would
/// be waiting for itself. The failures of the commands that it waits for are not reported here.
///
/// # Safety
///
/// From this call on, nothing but those commands may use the allocation.
pub unsafe fn free_blocking<T>(queue: &Queue, base: Ptr<T>) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { free(queue, base) }?.wait()
}
