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

/// An array of plain data that kernels can use. It has a fixed length, and owns its memory.
///
/// `K` is its [kind], which says where the memory lives. You will usually name the type through one
/// of three aliases:
///
/// | Alias | Lives | Kernels that can use it |
/// |---|---|---|
/// | [`DeviceArray`] | in one device's own memory | those of that device |
/// | [`HostArray`] | in host memory | those of the device that it was made for |
/// | [`SharedArray`] | wherever it was last needed | those of any device |
///
/// A command borrows an array only during the call that submits it. You can drop the array straight
/// afterwards: the drop never waits, and the memory is released once the commands that use it have
/// finished.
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

/// An [`Array`] in one device's own memory. The host reaches it only through copies, such as
/// [`to_vec`](Array::to_vec) and [`Queue::upload`].
pub type DeviceArray<T> = Array<T, kind::Device>;

/// An [`Array`] in host memory. For a GPU, that memory is *pinned*: locked in place, so that the
/// GPU can reach it directly.
///
/// Its device works on it in place where it can, across the bus if there is one.
pub type HostArray<T> = Array<T, kind::Host>;

/// An [`Array`] that the host and every device can use, and that moves to wherever it is needed.
///
/// A device that cannot work on it in host memory gets a copy, called a *mirror*. Before each use,
/// only the bytes that are out of date there are moved.
pub type SharedArray<T> = Array<T, kind::Shared>;

impl<T: Data, K: Kind> Array<T, K> {
    /// Makes an array of `len` elements whose bytes are all zero, for the device of `queue`.
    ///
    /// The zeros are written only if something reads them, so this is also the way to make an array
    /// that a kernel will overwrite. When memory is short, the call waits for the memory of dropped
    /// arrays to be released.
    ///
    /// # Errors
    ///
    /// - `OutOfMemory` if the array is larger than the device's [largest
    ///   allocation](Device::max_allocation), or if no room can be made for it. The message says
    ///   what holds the memory.
    /// - `DeviceLost` if the device has been lost, and `Driver` if its driver refuses for another
    ///   reason.
    pub fn zeroed(queue: &Queue, len: usize) -> Result<Self> {
        Self::zeroed_aligned(queue, len, MIN_ALIGNMENT)
    }

    /// Makes an array of zeros that starts at a multiple of `alignment` bytes, on the host and on
    /// every device. [`zeroed`](Self::zeroed) aligns an array to 128 bytes, and so does this if you
    /// ask for less.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `alignment` is not a power of two, and otherwise the same as for
    /// [`zeroed`](Self::zeroed).
    pub fn zeroed_aligned(queue: &Queue, len: usize, alignment: usize) -> Result<Self> {
        let alignment = alignment_of::<T>(alignment)?;
        let buffer = queue.inner.allocate(K::KIND, bytes_of::<T>(len)?, alignment)?;
        Ok(Self { buffer, queue: queue.clone(), marker: PhantomData })
    }

    /// Makes an array that holds a copy of `data`, for the device of `queue`.
    ///
    /// # Errors
    ///
    /// The same as for [`zeroed`](Self::zeroed). It is also `OutOfMemory` if there is no host
    /// memory to hold the data on its way.
    pub fn from_slice(queue: &Queue, data: &[T]) -> Result<Self> {
        let array = Self::zeroed(queue, data.len())?;
        // SAFETY: the array is new, and is as long.
        unsafe {
            queue.command().inner().initialising().upload(as_bytes(data), array.buffer.view())
        }?;
        Ok(array)
    }

    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.whole().len()
    }

    /// Returns whether the array has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the device that the array was made for.
    pub fn device(&self) -> &Device {
        self.queue.device()
    }

    fn whole(&self) -> Slice<'_, T, K> {
        Slice { view: self.buffer.view(), queue: &self.queue, marker: PhantomData }
    }

    fn whole_mut(&mut self) -> SliceMut<'_, T, K> {
        SliceMut(self.whole())
    }

    /// Waits for the commands that write the array, and copies its elements into a new `Vec`.
    ///
    /// # Errors
    ///
    /// - The error of a command that wrote any of the elements, if that command failed. This is
    ///   where a kernel's fault is usually reported.
    /// - `InvalidArgument` in a host task that would be waiting for itself, or inside the closure
    ///   of a [group](crate::CommandGroup) that has listed a write of the array.
    /// - `OutOfMemory` if there is no host memory for the copy.
    /// - `Driver` or `DeviceLost` if the copy itself fails.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.whole().to_vec()
    }

    /// Borrows a range of the elements. The slice can be passed wherever the array can be read.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice of `std`.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T, K> {
        self.whole().slice(range)
    }

    /// Borrows a range of the elements mutably. The slice can be passed wherever the array can, and
    /// commands on ranges that do not overlap do not wait for each other.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice of `std`.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T, K> {
        self.whole_mut().slice_mut(range)
    }

    /// Splits the array into two mutable slices: the elements before `mid`, and those from `mid`
    /// on.
    ///
    /// # Panics
    ///
    /// If `mid` is greater than the length.
    #[track_caller]
    pub fn split_at_mut(&mut self, mid: usize) -> (SliceMut<'_, T, K>, SliceMut<'_, T, K>) {
        self.whole_mut().split_at_mut(mid)
    }

    /// Borrows the same bytes as elements of the type `U`.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the number of bytes is not a multiple of the size of `U`, or if they
    /// are not known to be aligned for `U`.
    pub fn cast<U: Data>(&self) -> Result<Slice<'_, U, K>> {
        self.whole().cast()
    }

    /// Borrows the same bytes mutably, as elements of the type `U`.
    ///
    /// # Errors
    ///
    /// The same as for [`cast`](Self::cast).
    pub fn cast_mut<U: Data>(&mut self) -> Result<SliceMut<'_, U, K>> {
        self.whole_mut().cast_mut()
    }

    /// Returns the address at which the kernels of `device` find the first element. It is valid for
    /// as long as the array lives.
    ///
    /// A command whose kernel follows the pointer has to declare the array, with
    /// [`reads`](crate::Command::reads) or [`writes`](crate::Command::writes). If the device works
    /// on a mirror of the array, this call allocates that mirror, and it is never evicted
    /// afterwards.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the array belongs to another device and is not shared.
    /// - `Unsupported` if the device lacks [`Addresses`](crate::Capability::Addresses).
    /// - Any error of [`zeroed`](Self::zeroed), if memory has to be allocated.
    pub fn ptr(&self, device: &Device) -> Result<Ptr<T>> {
        self.whole().ptr(device)
    }
}

impl<T: Data, K: HostVisible> Array<T, K> {
    /// Waits for the commands that write the array, brings its data to the host, and returns a
    /// guard that dereferences to a `&[T]`.
    ///
    /// # Errors
    ///
    /// The same as for [`to_vec`](Self::to_vec).
    pub fn read(&self) -> Result<ReadGuard<'_, T>> {
        self.whole().read()
    }

    /// Waits for all the commands that use the array, brings its data to the host, and returns a
    /// guard that dereferences to a `&mut [T]`.
    ///
    /// Every device's mirror of the array counts as out of date afterwards, whether or not you
    /// change anything.
    ///
    /// # Errors
    ///
    /// - Those of [`to_vec`](Self::to_vec). Inside the closure of a group, any listed use of the
    ///   array counts, and not only a write.
    /// - `DeviceLost` if a device was lost while it was working on the array in place, since it may
    ///   still be touching that memory.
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
    /// Makes a shared array out of a `Vec`, without copying it. The vector's memory becomes the
    /// array's copy on the host, and the array has the alignment of `T`.
    ///
    /// A device with [`SystemMemory`](crate::Capability::SystemMemory) works on that memory itself.
    /// Any other device works on a mirror.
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

    /// Waits for all the commands that use the array, and gives back the vector that it was [made
    /// from](Self::from_vec).
    ///
    /// If the array was not made from a vector, or a recording still holds it, this returns a copy,
    /// as [`to_vec`](Self::to_vec) does.
    ///
    /// # Errors
    ///
    /// The same as for [`to_vec`](Self::to_vec). The array is dropped in that case.
    pub fn into_vec(self) -> Result<Vec<T>> {
        let Self { buffer, queue, marker } = self;
        buffer.into_adopted()?.or_else(|buffer| Self { buffer, queue, marker }.to_vec())
    }

    /// Says how the array is going to be used, from the next command on. [`Advice`] can change
    /// speed, and never changes a result.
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
