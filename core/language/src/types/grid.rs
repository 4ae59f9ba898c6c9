//! An array read through a shape.

use std::ops::Index;

/// A kernel's parameter that reads a whole array by coordinates, as in `grid[[y, x]]`.
///
/// Its argument is `&a.grid(shape)`, where `shape` has the extent in each of the `D` dimensions.
/// The elements are in row-major order: those whose last coordinates differ by one are next to each
/// other in memory.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn diagonal(item: Item, matrix: Grid<'_, u8, 2>, out: &mut u8) {
///     let [i] = item.id();
///     *out = matrix[[i, i]];
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let (matrix, mut out) = (DeviceArray::from_slice(&q, &[1, 2, 3, 4])?, DeviceArray::zeroed(&q, 2)?);
/// q.launch(2, diagonal(&matrix.grid([2, 2]), &mut out))?;
/// assert_eq!(out.to_vec()?, [1, 4]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// Each coordinate is checked against its own extent, and the kernel faults if it is out of bounds.
///
/// A `Grid` is read-only. To write to an array with a shape, take a `&mut T`, and pass `&mut
/// a.grid_mut(shape)`.
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a, T, const D: usize> {
    /// As long as the product of `shape`.
    pub(crate) data: &'a [T],
    pub(crate) shape: [usize; D],
}

impl<T, const D: usize> Grid<'_, T, D> {
    /// Returns the extent in each dimension.
    #[inline(always)]
    pub fn shape(&self) -> [usize; D] {
        self.shape
    }

    /// The element at some coordinates.
    ///
    /// # Safety
    ///
    /// Each is within its extent.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn __unchecked(&self, at: [usize; D]) -> &T {
        let (mut offset, mut axis) = (0usize, 0);
        while axis < D {
            offset = offset.wrapping_mul(self.shape[axis]).wrapping_add(at[axis]);
            axis += 1;
        }
        // SAFETY: the caller's promise, and `data` has the whole shape.
        unsafe { self.data.get_unchecked(offset) }
    }
}

impl<T, const D: usize> Index<[usize; D]> for Grid<'_, T, D> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: [usize; D]) -> &T {
        for (index, extent) in at.into_iter().zip(self.shape) {
            if index >= extent {
                outside(index, extent);
            }
        }
        // SAFETY: each coordinate is within its extent.
        unsafe { self.__unchecked(at) }
    }
}

#[cold]
#[track_caller]
fn outside(index: usize, extent: usize) -> ! {
    panic!("grid index out of bounds: the extent is {extent} but the index is {index}")
}
