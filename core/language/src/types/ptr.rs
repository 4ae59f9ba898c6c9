//! Addresses that can be stored in arrays.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::{Cell, Data};
use crate::host::races;

/// The address of an element, on one device. It comes from `array.ptr(&device)`, or from `usm::raw`.
///
/// It is plain data, so arrays and structs can hold it. A kernel follows it in an `unsafe` block,
/// and its command declares that use with `reads` or `writes`.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn follow(pointer: Ptr<u32>, out: &mut u32) {
///     // SAFETY: it points into an array that the command declares.
///     *out = unsafe { pointer.add(1).read() };
/// }
///
/// let q = Queue::new(&Device::select("host")?)?;
/// let (a, mut out) = (DeviceArray::from_slice(&q, &[5, 6])?, DeviceArray::zeroed(&q, 1)?);
/// q.command().reads(&a).launch(1, follow(a.ptr(q.device())?, &mut out))?;
/// assert_eq!(out.to_vec()?, [6]);
/// # Ok::<(), usm::Error>(())
/// ```
#[repr(transparent)]
pub struct Ptr<T> {
    address: usize,
    target: PhantomData<fn() -> T>,
}

impl<T> Ptr<T> {
    /// The address of nothing. It is what a zeroed array holds.
    pub const NULL: Self = Self::from_addr(0);

    /// The pointer with this address, such as one that another library allocated on the device.
    pub const fn from_addr(address: usize) -> Self {
        Self { address, target: PhantomData }
    }

    /// The address as a number.
    #[inline(always)]
    pub fn addr(self) -> usize {
        self.address
    }

    /// Whether it is [`NULL`](Self::NULL).
    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.address == 0
    }

    /// The address `count` elements further on.
    #[inline(always)]
    #[expect(clippy::should_implement_trait, reason = "it is the name that raw pointers use")]
    pub fn add(self, count: usize) -> Self {
        Self::from_addr(self.address.wrapping_add(count.wrapping_mul(size_of::<T>())))
    }
}

impl<T: Data> Ptr<T> {
    /// The element, for atomics.
    ///
    /// # Safety
    ///
    /// This runs in a kernel, on the device that the address is for. It points to an element of an
    /// array that the command declares, with `writes` if the cell is changed; or to other memory of
    /// that device, which outlives the command and has no conflicting use. The element is not
    /// also reached through a `&T`, a `&mut T` or a `&[T]`, unless nothing changes it. The
    /// reference is not kept beyond the work-item.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn as_cell<'a>(self) -> &'a Cell<T> {
        races::follow::<T>(self.address);
        // SAFETY: the caller's promise. Back ends expose the provenance of what they allocate.
        unsafe { &*std::ptr::with_exposed_provenance(self.address) }
    }

    /// Reads the element.
    ///
    /// # Safety
    ///
    /// As for [`as_cell`](Self::as_cell).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.as_cell() }.get()
    }

    /// Writes the element.
    ///
    /// # Safety
    ///
    /// As for [`as_cell`](Self::as_cell).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write(self, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.as_cell() }.set(value);
    }
}

// SAFETY: it is one `usize`.
unsafe impl<T: Data> Data for Ptr<T> {
    #[inline(always)]
    unsafe fn __load(at: *mut Self) -> Self {
        // SAFETY: the caller's promise.
        Self::from_addr(unsafe { usize::__load(at.cast()) })
    }

    #[inline(always)]
    unsafe fn __store(self, at: *mut Self) {
        // SAFETY: the caller's promise.
        unsafe { self.address.__store(at.cast()) }
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> PartialEq for Ptr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl<T> Eq for Ptr<T> {}

impl<T> Hash for Ptr<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

impl<T> Default for Ptr<T> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T> fmt::Debug for Ptr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ptr({:#x})", self.address)
    }
}
