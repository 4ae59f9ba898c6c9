//! Addresses that can be stored in arrays.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::{Cell, Data};
use crate::host::races;

/// The address of an element on one device, which arrays and structs can hold.
///
/// Use it for linked structures such as trees, and for code that is ported from C. It comes from
/// `array.ptr(&device)`, or from the module `usm::raw`. The device needs `Capability::Addresses`.
///
/// A kernel follows a pointer in an `unsafe` block, with [`read`](Self::read),
/// [`write`](Self::write) or [`as_cell`](Self::as_cell). The kernel's signature does not show which
/// arrays it reaches in this way, so you declare them on its command, with `reads` or `writes`.
/// They are then ordered, moved and kept alive as arguments are.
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
    /// The null pointer, which is what a zeroed array of pointers holds.
    pub const NULL: Self = Self::from_addr(0);

    /// Creates a pointer from an address, such as one that another library has allocated on the
    /// device.
    pub const fn from_addr(address: usize) -> Self {
        Self { address, target: PhantomData }
    }

    /// Returns the address as a number.
    #[inline(always)]
    pub fn addr(self) -> usize {
        self.address
    }

    /// Returns whether the pointer is [`NULL`](Self::NULL).
    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.address == 0
    }

    /// Returns the pointer that is `count` elements further on. The address wraps on overflow.
    #[inline(always)]
    #[expect(clippy::should_implement_trait, reason = "it is the name that raw pointers use")]
    pub fn add(self, count: usize) -> Self {
        Self::from_addr(self.address.wrapping_add(count.wrapping_mul(size_of::<T>())))
    }
}

impl<T: Data> Ptr<T> {
    /// Returns the element as a [`Cell`], which has the atomic operations.
    ///
    /// # Safety
    ///
    /// - The call must be in a kernel, on the device that the address is for.
    /// - The pointer must point to an element of an array that the command declares, with `writes`
    ///   if the cell is changed. It may instead point to other memory of that device, if that
    ///   outlives the command and has no conflicting use.
    /// - If anything changes the element, the kernel must not also reach it through a `&T`, a `&mut
    ///   T` or a `&[T]`.
    /// - The reference must not be kept after the work-item has ended.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn as_cell<'a>(self) -> &'a Cell<T> {
        races::follow::<T>(self.address);
        // SAFETY: the caller's promise. Back ends expose the provenance of what they allocate.
        unsafe { &*std::ptr::with_exposed_provenance(self.address) }
    }

    /// Reads the element that the pointer points to.
    ///
    /// # Safety
    ///
    /// The conditions of [`as_cell`](Self::as_cell) must hold.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.as_cell() }.get()
    }

    /// Writes the element that the pointer points to.
    ///
    /// # Safety
    ///
    /// The conditions of [`as_cell`](Self::as_cell) must hold.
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
