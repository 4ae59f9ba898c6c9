//! Memory that work-items share.

use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, Index};

use super::Data;

/// A value that several work-items may read and write.
///
/// A parameter `&[Cell<T>]` takes an array as `&mut a`, or local memory as `local(len)`. A race
/// gives an unspecified value and nothing worse; each scalar inside is read and written whole.
///
/// A cell of a struct has a cell for each field (`table[i].key.fetch_add(1)`), and a cell of an
/// array has one for each element (`tile[y][x].get()`).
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
#[repr(transparent)]
pub struct Cell<T>(pub(crate) UnsafeCell<T>);

// SAFETY: every access is made of atomics, each on one scalar and of that scalar's size.
unsafe impl<T: Data> Sync for Cell<T> {}

impl<T: Data> Cell<T> {
    /// Reads the value.
    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: a cell lends no reference to its contents, so all other accesses are atomic.
        unsafe { T::__load(self.0.get()) }
    }

    /// Writes the value.
    #[inline(always)]
    pub fn set(&self, value: T) {
        // SAFETY: as in `get`.
        unsafe { value.__store(self.0.get()) }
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
        // SAFETY: `Cell` is transparent, so a cell of an array is laid out as an array of cells.
        let cells = unsafe { &*self.0.get().cast::<[Cell<T>; N]>() };
        &cells[index]
    }
}

impl<T: Data + fmt::Debug> fmt::Debug for Cell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cell").field(&self.get()).finish()
    }
}
