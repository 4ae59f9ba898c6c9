//! Ranges of an array.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use usm_runtime::{Because, View};

use super::kind::{HostVisible, Kind};
use super::{ReadGuard, WriteGuard, element_size};
use crate::{Data, Device, ErrorKind, Ptr, Queue, Result};

/// A borrowed range of an [`Array`](crate::Array), which commands and the host can read.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let a = DeviceArray::from_slice(&q, &[1u8, 2, 3, 4])?;
/// assert_eq!(a.slice(1..3).to_vec()?, [2, 3]);
/// assert_eq!(a.cast::<[u8; 2]>()?.slice(1..).to_vec()?, [[3, 4]]);
/// # Ok::<(), usm::Error>(())
/// ```
pub struct Slice<'a, T, K> {
    pub(super) view: View<'a>,
    pub(super) queue: &'a Queue,
    pub(super) marker: PhantomData<fn() -> (T, K)>,
}

/// A mutably borrowed range of an [`Array`](crate::Array), which commands and the host can read and
/// write.
///
/// The methods that return another borrow take the slice by value, so that the result of
/// `a.slice_mut(..4).write()?` can outlive the statement. Call [`reborrow`](Self::reborrow) first
/// if you need the slice again.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[1, 2, 0, 0])?;
/// let (front, mut back) = a.split_at_mut(2);
/// q.copy(&front, &mut back)?;
/// assert_eq!(a.to_vec()?, [1, 2, 1, 2]);
/// # Ok::<(), usm::Error>(())
/// ```
pub struct SliceMut<'a, T, K>(pub(super) Slice<'a, T, K>);

/// What a range picks out of so many elements. It panics as slicing does.
#[track_caller]
pub(crate) fn indices(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    // A vector of nothing costs nothing, and gives the checks and the messages of `std`.
    let _ = &vec![(); len][start..end];
    start..end
}

impl<T, K> Clone for Slice<'_, T, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, K> Copy for Slice<'_, T, K> {}

impl<'a, T: Data, K: Kind> Slice<'a, T, K> {
    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.view.bytes() / element_size::<T>()
    }

    /// Returns whether the slice has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits for the commands that write this range, and copies its elements into a new `Vec`.
    ///
    /// # Errors
    ///
    /// The same as for [`Array::to_vec`](crate::Array::to_vec).
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = Vec::<T>::new();
        elements.try_reserve_exact(self.len()).map_err(|_| {
            ErrorKind::OutOfMemory
                .because(format!("cannot allocate a `Vec` of {} bytes", self.view.bytes()))
        })?;
        // SAFETY: the vector has room for the bytes; once they are written, they are valid `Data`.
        unsafe {
            self.queue.command().inner().download(self.view, elements.as_mut_ptr().cast())?;
            elements.set_len(self.len());
        }
        Ok(elements)
    }

    /// Narrows the slice to a range, which counts from the slice's first element.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice of `std`.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let Range { start, end } = indices(range, self.len());
        Self { view: self.view.slice(start * size_of::<T>()..end * size_of::<T>()), ..self }
    }

    /// Returns the same bytes as a slice of the type `U`.
    ///
    /// # Errors
    ///
    /// The same as for [`Array::cast`](crate::Array::cast).
    pub fn cast<U: Data>(self) -> Result<Slice<'a, U, K>> {
        let (bytes, size, alignment) = (self.view.bytes(), element_size::<U>(), align_of::<U>());
        let problem = if !bytes.is_multiple_of(size) {
            format!("{bytes} bytes are not a multiple of its size, {size}")
        } else if !self.view.is_aligned_to(alignment) {
            format!("the slice does not start at a multiple of its alignment, {alignment}")
        } else {
            return Ok(Slice { view: self.view, queue: self.queue, marker: PhantomData });
        };
        Err(ErrorKind::InvalidArgument
            .because(format!("cannot cast to `{}`: {problem}", std::any::type_name::<U>())))
    }

    /// Returns the address at which the kernels of `device` find the slice's first element. See
    /// [`Array::ptr`](crate::Array::ptr).
    ///
    /// # Errors
    ///
    /// The same as for [`Array::ptr`](crate::Array::ptr).
    pub fn ptr(&self, device: &Device) -> Result<Ptr<T>> {
        self.view.address_on(&device.inner).map(Ptr::from_addr)
    }

    /// The same range, to write.
    ///
    /// # Safety
    ///
    /// Nothing else reaches the range for `'a`.
    pub(crate) unsafe fn assume_exclusive(self) -> SliceMut<'a, T, K> {
        SliceMut(self)
    }

    pub(super) fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), self.queue.device());
        f.debug_struct(name)
            .field("kind", &K::KIND)
            .field("element", &element)
            .field("len", &self.len())
            .field("device", device)
            .finish()
    }
}

impl<'a, T: Data, K: HostVisible> Slice<'a, T, K> {
    /// Waits for the commands that write this range, brings it to the host, and returns a guard
    /// that dereferences to a `&[T]`.
    ///
    /// # Errors
    ///
    /// The same as for [`Array::read`](crate::Array::read).
    pub fn read(self) -> Result<ReadGuard<'a, T>> {
        // SAFETY: the bytes are current and aligned, and any bytes are valid `Data`.
        Ok(unsafe { ReadGuard::new(self.view.read_on_host()?, self.len()) })
    }
}

impl<'a, T: Data, K: Kind> SliceMut<'a, T, K> {
    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether the slice has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Borrows the same range for a shorter time, so that this slice can be used again afterwards.
    pub fn reborrow(&mut self) -> SliceMut<'_, T, K> {
        SliceMut(self.0)
    }

    /// Waits for the commands that write this range, and copies its elements into a new `Vec`.
    ///
    /// # Errors
    ///
    /// The same as for [`Array::to_vec`](crate::Array::to_vec).
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.0.to_vec()
    }

    /// Narrows the slice to a range that can only be read, which counts from the slice's first
    /// element.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice of `std`.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Slice<'a, T, K> {
        self.0.slice(range)
    }

    /// Narrows the slice to a range, which counts from the slice's first element.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice of `std`.
    #[track_caller]
    pub fn slice_mut(self, range: impl RangeBounds<usize>) -> Self {
        Self(self.0.slice(range))
    }

    /// Splits the slice in two: the elements before `mid`, and those from `mid` on.
    ///
    /// # Panics
    ///
    /// If `mid` is greater than the length.
    #[track_caller]
    pub fn split_at_mut(self, mid: usize) -> (Self, Self) {
        assert!(mid <= self.len(), "mid > len");
        (Self(self.0.slice(..mid)), Self(self.0.slice(mid..)))
    }

    /// Returns the same bytes as a slice of the type `U`, which can only be read.
    ///
    /// # Errors
    ///
    /// The same as for [`Array::cast`](crate::Array::cast).
    pub fn cast<U: Data>(self) -> Result<Slice<'a, U, K>> {
        self.0.cast()
    }

    /// Returns the same bytes as a mutable slice of the type `U`.
    ///
    /// # Errors
    ///
    /// The same as for [`Array::cast`](crate::Array::cast).
    pub fn cast_mut<U: Data>(self) -> Result<SliceMut<'a, U, K>> {
        self.0.cast().map(SliceMut)
    }

    /// Returns the address at which the kernels of `device` find the slice's first element. See
    /// [`Array::ptr`](crate::Array::ptr).
    ///
    /// # Errors
    ///
    /// The same as for [`Array::ptr`](crate::Array::ptr).
    pub fn ptr(&self, device: &Device) -> Result<Ptr<T>> {
        self.0.ptr(device)
    }
}

impl<'a, T: Data, K: HostVisible> SliceMut<'a, T, K> {
    /// Waits for the commands that write this range, brings it to the host, and returns a guard
    /// that dereferences to a `&[T]`.
    ///
    /// # Errors
    ///
    /// The same as for [`Array::read`](crate::Array::read).
    pub fn read(self) -> Result<ReadGuard<'a, T>> {
        self.0.read()
    }

    /// Waits for all the commands that use this range, brings it to the host, and returns a guard
    /// that dereferences to a `&mut [T]`.
    ///
    /// # Errors
    ///
    /// The same as for [`Array::write`](crate::Array::write).
    pub fn write(self) -> Result<WriteGuard<'a, T>> {
        // SAFETY: the range is borrowed exclusively for `'a`, so once its uses have retired, none
        // can be submitted. The rest is as in `Slice::read`.
        Ok(unsafe { WriteGuard::new(self.0.view.write_on_host()?, self.len()) })
    }
}

impl<T: Data, K: Kind> fmt::Debug for Slice<'_, T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("Slice", f)
    }
}

impl<T: Data, K: Kind> fmt::Debug for SliceMut<'_, T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe("SliceMut", f)
    }
}
