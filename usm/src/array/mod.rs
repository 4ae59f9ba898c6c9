//! Arrays, and the ways to borrow them.

mod atomic;
mod guard;
pub mod kind;
mod operand;
mod shape;
mod slice;

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

pub use atomic::AtomicArray;
pub use guard::{ReadGuard, WriteGuard};
use kind::{HostVisible, Kind};
pub(crate) use operand::{Cells, Flat, Operand, Recast, Sealed};
pub use operand::{Elements, ElementsMut, Input, Output, Shareable};
pub use shape::{ChunksMut, GridMut, GridRef, Reshape, ReshapeMut};
pub(crate) use slice::indices;
pub use slice::{Slice, SliceMut};
use usm_language::types::as_bytes;
use usm_runtime::interop::Lent;
use usm_runtime::{Because, Buffer};

use crate::{Advice, Data, Device, ErrorKind, Ptr, Queue, Result};

/// Every array is aligned to at least this, so it can be cast to any type that is no stricter.
const MIN_ALIGNMENT: usize = 128;

/// One allocation of plain data, of one [kind].
///
/// Commands borrow it only while they are submitted. Dropping it never waits: its memory is
/// released once the commands that use it have retired.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = SharedArray::<u32>::zeroed(&q, 4)?;
/// a.write()?[0] = 1;
/// q.fill(&mut a.slice_mut(2..), 9)?;
/// assert_eq!(*a.read()?, [1, 0, 9, 9]);
/// # Ok::<(), usm::Error>(())
/// ```
pub struct Array<T, K> {
    buffer: Buffer,
    /// The queue that it was made with, which `to_vec` uses.
    queue: Queue,
    marker: PhantomData<fn() -> (T, K)>,
}

/// An array in one device's own memory. The host reaches it only by copies.
pub type DeviceArray<T> = Array<T, kind::Device>;

/// An array in host memory, pinned where that helps. Its device works on it in place, across the
/// bus if there is one.
pub type HostArray<T> = Array<T, kind::Host>;

/// An array that is wherever it was last needed, for the host and for any device. Only the ranges
/// that are stale move.
pub type SharedArray<T> = Array<T, kind::Shared>;

impl<T: Data, K: Kind> Array<T, K> {
    /// `len` elements whose bytes are all zero, for the device of `queue`.
    ///
    /// The zeros are written only if something reads them. When memory is short, this waits for
    /// dropped arrays to be released.
    pub fn zeroed(queue: &Queue, len: usize) -> Result<Self> {
        Self::zeroed_aligned(queue, len, MIN_ALIGNMENT)
    }

    /// As [`zeroed`](Self::zeroed), starting at a multiple of `alignment` bytes wherever it is.
    /// That has to be a power of two; without it, arrays are aligned to 128 bytes.
    pub fn zeroed_aligned(queue: &Queue, len: usize, alignment: usize) -> Result<Self> {
        let alignment = alignment_of::<T>(alignment)?;
        let buffer = queue.inner.allocate(K::KIND, bytes_of::<T>(len)?, alignment)?;
        Ok(Self { buffer, queue: queue.clone(), marker: PhantomData })
    }

    /// A copy of `data`, for the device of `queue`.
    pub fn from_slice(queue: &Queue, data: &[T]) -> Result<Self> {
        let array = Self::zeroed(queue, data.len())?;
        // SAFETY: the array is new, and is as long.
        unsafe {
            queue.command().inner().initialising().upload(as_bytes(data), array.buffer.view())
        }?;
        Ok(array)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.whole().len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that it was made for.
    pub fn device(&self) -> &Device {
        self.queue.device()
    }

    fn whole(&self) -> Slice<'_, T, K> {
        Slice { view: self.buffer.view(), queue: &self.queue, marker: PhantomData }
    }

    fn whole_mut(&mut self) -> SliceMut<'_, T, K> {
        SliceMut(self.whole())
    }

    /// Waits for what writes the array, and copies it out.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.whole().to_vec()
    }

    /// A range of the elements. It goes wherever an array does.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice of `std`.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T, K> {
        self.whole().slice(range)
    }

    /// A range of the elements, to write. Commands on disjoint ranges do not wait for each other.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice of `std`.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T, K> {
        self.whole_mut().slice_mut(range)
    }

    /// The elements before `mid` and those from it on, both to write.
    ///
    /// # Panics
    ///
    /// If `mid` is greater than the length.
    #[track_caller]
    pub fn split_at_mut(&mut self, mid: usize) -> (SliceMut<'_, T, K>, SliceMut<'_, T, K>) {
        self.whole_mut().split_at_mut(mid)
    }

    /// The same bytes as elements of another type, if their size and alignment allow it.
    pub fn cast<U: Data>(&self) -> Result<Slice<'_, U, K>> {
        self.whole().cast()
    }

    /// As [`cast`](Self::cast), to write.
    pub fn cast_mut<U: Data>(&mut self) -> Result<SliceMut<'_, U, K>> {
        self.whole_mut().cast_mut()
    }

    /// The address of the first element on `device`, valid while the array lives. A shared array's
    /// mirror there is never evicted afterwards.
    pub fn ptr(&self, device: &Device) -> Result<Ptr<T>> {
        self.whole().ptr(device)
    }
}

impl<T: Data, K: HostVisible> Array<T, K> {
    /// Waits for what writes the array, brings it to the host, and lends it as a `&[T]`.
    pub fn read(&self) -> Result<ReadGuard<'_, T>> {
        self.whole().read()
    }

    /// Waits for all that uses the array, brings it to the host, and lends it as a `&mut [T]`.
    pub fn write(&mut self) -> Result<WriteGuard<'_, T>> {
        self.whole_mut().write()
    }
}

impl<T: Data> DeviceArray<T> {
    /// # Safety
    ///
    /// As for [`adopt_pointer`](crate::interop::adopt_pointer).
    pub(crate) unsafe fn lent(
        queue: &Queue,
        memory: Lent,
        len: usize,
        release: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let (device, bytes) = (&queue.device().inner, bytes_of::<T>(len)?);
        // SAFETY: the caller's promise.
        let buffer = unsafe { Buffer::lent(device, memory, bytes, align_of::<T>(), release) }?;
        Ok(Self { buffer, queue: queue.clone(), marker: PhantomData })
    }
}

impl<T: Data> SharedArray<T> {
    /// An array whose copy on the host is the memory of `elements`, with its alignment.
    ///
    /// Kernels work on that memory itself where the device has
    /// [`SystemMemory`](crate::Capability::SystemMemory), and elsewhere on a mirror.
    ///
    /// ```
    /// use usm::prelude::*;
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let numbers = vec![1, 2, 3];
    /// let address = numbers.as_ptr();
    /// let mut a = SharedArray::from_vec(&q, numbers);
    /// q.fill(&mut a.slice_mut(1..), 0)?;
    /// let numbers = a.into_vec()?;
    /// assert_eq!((numbers.as_ptr(), &numbers[..]), (address, &[1, 0, 0][..]));
    /// # Ok::<(), usm::Error>(())
    /// ```
    pub fn from_vec(queue: &Queue, elements: Vec<T>) -> Self {
        let _ = element_size::<T>();
        Self {
            buffer: Buffer::adopt(&queue.inner, elements),
            queue: queue.clone(),
            marker: PhantomData,
        }
    }

    /// Waits for all that uses the array, and gives back the vector that it was made from.
    ///
    /// If it was not made from one, or a recording still holds it, this is [`to_vec`](Self::to_vec).
    pub fn into_vec(self) -> Result<Vec<T>> {
        let Self { buffer, queue, marker } = self;
        buffer.into_adopted()?.or_else(|buffer| Self { buffer, queue, marker }.to_vec())
    }

    /// Says how the array is going to be used, from the next command on.
    pub fn advise(&self, advice: Advice) {
        self.buffer.advise(advice);
    }
}

/// The size of a new allocation of `len` elements.
pub(crate) fn bytes_of<T: Data>(len: usize) -> Result<usize> {
    let size = element_size::<T>();
    len.checked_mul(size).ok_or_else(|| {
        ErrorKind::OutOfMemory
            .because(format!("cannot allocate {len} elements of {size} bytes: the size overflows"))
    })
}

/// The alignment of a new allocation, for which the user has asked for this one.
pub(crate) fn alignment_of<T>(asked: usize) -> Result<usize> {
    if !asked.is_power_of_two() {
        return Err(ErrorKind::InvalidArgument
            .because(format!("an alignment must be a power of two, and {asked} is not")));
    }
    Ok(asked.max(align_of::<T>()).max(MIN_ALIGNMENT))
}

fn element_size<T: Data>() -> usize {
    const {
        let () = T::__VALID;
        assert!(size_of::<T>() > 0, "the elements of an array need a size");
        size_of::<T>()
    }
}

impl<T: Data, K: Kind> fmt::Debug for Array<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.whole().describe("Array", f)
    }
}
