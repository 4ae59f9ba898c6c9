//! Atomics that the host and a running kernel share.

use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;

use usm_runtime::{Because, Buffer, Kind, Source};

use super::{MIN_ALIGNMENT, Sealed, Shareable, bytes_of};
use crate::{AtomicNumber, Capability, Cell, ErrorKind, Queue, Result};

/// An array of numbers that the host and a running kernel can both use at once, with atomic
/// operations.
///
/// On the host it dereferences to a `&[Cell<T>]`, and using that never waits. Pass `&mut array` to
/// a kernel's parameter `&[Cell<T>]`, and the kernel's atomics and fences reach the host while it
/// runs. On both sides, use `atomic(…).load()` to read a value that the other side may be changing.
///
/// The device needs [`Capability::HostAtomics`].
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn count(done: &[Cell<u32>]) {
///     done[0].fetch_add(1);
/// }
///
/// let q = Queue::new(&Device::select("host")?)?;
/// let mut done = AtomicArray::<u32>::zeroed(&q, 1)?;
/// q.launch(1000, count(&mut done))?;
/// done[0].fetch_add(5); // Before, during or after the kernel.
/// done.wait()?;
/// assert_eq!(done[0].get(), 1005);
/// # Ok::<(), usm::Error>(())
/// ```
pub struct AtomicArray<T> {
    buffer: Buffer,
    cells: NonNull<[Cell<T>]>,
}

// SAFETY: it owns its cells, all of whose accesses are atomic.
unsafe impl<T: AtomicNumber> Send for AtomicArray<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: AtomicNumber> Sync for AtomicArray<T> {}

impl<T: AtomicNumber> AtomicArray<T> {
    /// Makes an array of `len` zeros, in host memory that the queue's device works on in place.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the device lacks [`Capability::HostAtomics`], and otherwise the same as for
    /// [`Array::zeroed`](crate::Array::zeroed).
    pub fn zeroed(queue: &Queue, len: usize) -> Result<Self> {
        let device = queue.device();
        if !device.supports(Capability::HostAtomics) {
            return Err(ErrorKind::Unsupported.because(format!(
                "{}, which uses {}, cannot share atomics with the host while a kernel runs",
                device.name(),
                device.memory_mode()
            )));
        }
        let buffer = queue.inner.allocate(Kind::Atomic, bytes_of::<T>(len)?, MIN_ALIGNMENT)?;
        // SAFETY: the buffer is new host memory. This writes its zeros, which the runtime would
        // otherwise do later; with no mirror, it never writes them again.
        let start = unsafe { buffer.view().write_on_host() }?.start();
        let cells =
            NonNull::slice_from_raw_parts(NonNull::new(start).unwrap_or(NonNull::dangling()), len);
        Ok(Self { buffer, cells })
    }

    /// Waits for the kernels that were given the array.
    ///
    /// # Errors
    ///
    /// - The error of the last of those kernels, if it failed or inherited the failure of an
    ///   earlier one.
    /// - `InvalidArgument` if the wait could never end or would come out of order, as for
    ///   [`Array::to_vec`](crate::Array::to_vec).
    pub fn wait(&self) -> Result<()> {
        self.buffer.view().wait()
    }
}

impl<T: AtomicNumber> Deref for AtomicArray<T> {
    type Target = [Cell<T>];

    fn deref(&self) -> &[Cell<T>] {
        // SAFETY: `buffer` keeps the memory. Commands take it only as cells, so on the host every
        // access is an atomic of one size.
        unsafe { self.cells.as_ref() }
    }
}

impl<T> Sealed for AtomicArray<T> {}

impl<T> super::Cells<T> for AtomicArray<T> {}

impl<T: AtomicNumber> Shareable<T> for AtomicArray<T> {
    fn source(&mut self) -> (Source<'_>, usize) {
        (Source::View(self.buffer.view()), self.cells.len())
    }
}

impl<T: AtomicNumber + fmt::Debug> fmt::Debug for AtomicArray<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
