//! Memory that work-items share.

use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, Index};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use usm_ir::{Scalar, Type};

use super::Data;
use crate::host::races::{self, Use};

/// A value that several work-items may read and write.
///
/// A kernel's `&mut T` gives each work-item only its own element. To write anywhere in an array,
/// take a `&[Cell<T>]` instead. Its argument is either an array, as `&mut a`, or `local(len)`,
/// which gives each work-group *local memory* of its own.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn count(value: &u32, counts: &[Cell<u32>]) {
///     counts[*value as usize].fetch_add(1);
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let (values, mut counts) = (DeviceArray::from_slice(&q, &[1, 0, 1])?, DeviceArray::zeroed(&q, 2)?);
/// q.launch(3, count(&values, &mut counts))?;
/// assert_eq!(counts.to_vec()?, [1, 2]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// [`get`](Self::get) and [`set`](Self::set) are plain reads and writes. If one work-item writes a
/// cell while another uses it, with no barrier between the two, that is a race. A race gives an
/// unspecified value, but never undefined behaviour: each number inside the cell is read and
/// written whole. Run on the host with `USM_CHECK_RACES=1` to find races.
///
/// Where work-items do update the same cell, use the atomic operations, such as
/// [`fetch_add`](Self::fetch_add). Each cell of an [`AtomicNumber`](super::AtomicNumber) has them.
///
/// A cell of a struct has a cell for each field, as in `table[i].key.fetch_add(1)`. A cell of an
/// array has a cell for each element, as in `tile[y][x].get()`.
#[repr(transparent)]
pub struct Cell<T>(pub(crate) UnsafeCell<T>);

// SAFETY: every access is made of atomics, each on one scalar and of that scalar's size, unless it is to
// local memory. A kernel cannot hand that to another thread.
unsafe impl<T: Data> Sync for Cell<T> {}

macro_rules! not_atomic {
    ($held:ty) => {
        /// Returns a copy of the value.
        #[inline(always)]
        #[track_caller]
        pub fn get(&self) -> $held {
            races::note(self, Use::Read);
            self.peek()
        }

        /// Stores `value` in the cell.
        #[inline(always)]
        #[track_caller]
        pub fn set(&self, value: $held) {
            races::note(self, Use::Write);
            self.poke(value);
        }

        /// Stores `value`, and returns the previous value.
        ///
        /// The read and the write are separate operations. For a number that has atomics,
        /// [`swap`](Cell::swap) does both at once.
        #[inline(always)]
        #[track_caller]
        pub fn replace(&self, value: $held) -> $held {
            let old = self.get();
            self.set(value);
            old
        }

        /// Reads the value, passes it to `change`, and stores the result.
        ///
        /// The read and the write are separate operations, so another work-item may come between
        /// them.
        #[inline(always)]
        #[track_caller]
        pub fn update(&self, change: impl FnOnce($held) -> $held) {
            self.set(change(self.get()));
        }
    };
}

impl<T: Data> Cell<T> {
    /// Reads the value, unseen by the race detector.
    #[inline(always)]
    pub(crate) fn peek(&self) -> T {
        // SAFETY: a cell lends no reference to its contents, so all other accesses are atomic.
        unsafe { T::__load(self.0.get()) }
    }

    /// Writes the value, unseen by the race detector.
    #[inline(always)]
    pub(crate) fn poke(&self, value: T) {
        // SAFETY: as in `peek`.
        unsafe { value.__store(self.0.get()) }
    }

    not_atomic!(T);

    /// The bytes of this element of local memory, which is the reverse of [`Cell::view`].
    #[doc(hidden)]
    #[inline(always)]
    pub fn __bytes(&self) -> &[Cell<u8>] {
        // SAFETY: `Data` has no padding, and any bytes are valid. Only local memory gets here, which
        // one thread has to itself.
        unsafe { std::slice::from_raw_parts(self.0.get().cast(), size_of::<T>()) }
    }
}

impl<T: Data + Default> Cell<T> {
    /// Stores `T::default()`, and returns the previous value. The read and the write are separate
    /// operations.
    #[inline(always)]
    #[track_caller]
    pub fn take(&self) -> T {
        self.replace(T::default())
    }
}

impl<T: Data, const N: usize> Cell<[T; N]> {
    /// Returns the cell of each element of the array.
    #[inline(always)]
    pub fn as_array_of_cells(&self) -> &[Cell<T>; N] {
        // SAFETY: `Cell` is transparent, so a cell of an array is laid out as an array of cells.
        unsafe { &*self.0.get().cast() }
    }
}

impl Cell<u8> {
    /// Views bytes of local memory as cells of another type. The result has as many cells as fit in
    /// `bytes`.
    ///
    /// With this, one array of local memory can hold values of different types, side by side or in
    /// turn. It works only on local memory: launching a kernel that views any other memory returns
    /// an `Unsupported` error.
    ///
    /// ```
    /// use usm::prelude::*;
    ///
    /// #[kernel]
    /// async fn reverse(item: NdItem, scratch: &[Cell<u8>], x: &mut f32) {
    ///     let (values, [i]) = (Cell::view::<f32>(scratch), item.local_id());
    ///     values[i].set(*x);
    ///     item.barrier().await;
    ///     *x = values[values.len() - 1 - i].get();
    /// }
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let mut x = DeviceArray::from_slice(&q, &[1.0, 2.0])?;
    /// q.launch(NdRange::new([2], [2]), reverse(local(8), &mut x))?;
    /// assert_eq!(x.to_vec()?, [2.0, 1.0]);
    /// # Ok::<(), usm::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// The kernel faults if `bytes` does not start at a multiple of the alignment of `T`. Each
    /// array of local memory starts at a multiple of 16 bytes, and a `T` with a greater alignment
    /// does not compile.
    #[inline(always)]
    #[track_caller]
    pub fn view<T: Data>(bytes: &[Self]) -> &[Cell<T>] {
        const {
            assert!(
                align_of::<T>() <= align_of::<Aligned<u8>>(),
                "a view's type is aligned to at most 16"
            )
        };
        let start = bytes.as_ptr().cast::<Cell<T>>();
        assert!(
            start.is_aligned(),
            "the bytes of a view do not start at a multiple of {}",
            align_of::<T>()
        );
        // SAFETY: any bytes are valid `Data`. Only local memory gets here, which one thread has to itself.
        unsafe { std::slice::from_raw_parts(start, bytes.len() / size_of::<T>()) }
    }
}

/// Local memory starts at a multiple of this.
#[repr(align(16))]
pub(crate) struct Aligned<T>(pub(crate) T);

// SAFETY: as for `Data`.
unsafe impl Sync for Cell<bool> {}

/// Local memory may also hold a `bool`, which an array may not.
impl Cell<bool> {
    #[inline(always)]
    pub(crate) fn peek(&self) -> bool {
        // SAFETY: all accesses are atomic.
        unsafe { AtomicBool::from_ptr(self.0.get()) }.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn poke(&self, value: bool) {
        // SAFETY: as in `peek`.
        unsafe { AtomicBool::from_ptr(self.0.get()) }.store(value, Relaxed);
    }

    not_atomic!(bool);
}

/// What local memory can hold.
///
/// # Safety
///
/// Bytes that are all zero are a valid one.
#[diagnostic::on_unimplemented(
    message = "local memory cannot hold `{Self}`",
    note = "use `bool`, numbers, arrays of numbers, or a `#[repr(C)]` struct with `#[derive(Data)]`"
)]
pub unsafe trait Shared: 'static {
    /// Its IR type, by which the race detector names its parts.
    fn __layout() -> Type;
}

// SAFETY: every bit pattern is valid `Data`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Data> Shared for T {
    fn __layout() -> Type {
        T::__plain()
    }
}

// SAFETY: that is `false`.
unsafe impl Shared for bool {
    fn __layout() -> Type {
        Scalar::Bool.into()
    }
}

/// A struct whose fields can be reached inside a [`Cell`].
///
/// # Safety
///
/// `Cells` has the layout of `Self`, with a `Cell` in the place of each field.
pub unsafe trait Fields: Data {
    /// The struct of cells.
    type Cells;
}

impl<T: Fields> Deref for Cell<T> {
    type Target = T::Cells;

    #[inline(always)]
    fn deref(&self) -> &T::Cells {
        // SAFETY: the promise of `Fields`.
        unsafe { &*self.0.get().cast() }
    }
}

impl<T: Data, const N: usize> Index<usize> for Cell<[T; N]> {
    type Output = Cell<T>;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &Cell<T> {
        &self.as_array_of_cells()[index]
    }
}

impl<T: Data + fmt::Debug> fmt::Debug for Cell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cell").field(&self.peek()).finish()
    }
}
