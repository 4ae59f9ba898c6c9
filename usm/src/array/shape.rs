//! The adaptors that give an array a shape.

use std::marker::PhantomData;

use usm_language::launch::Geometry;

use super::{Input, Operand, Output};
use crate::Data;

/// Lets a kernel read any [`Input`] as a grid of one to three dimensions.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn transpose(item: Item<2>, from: Grid<'_, u8, 2>, to: &mut u8) {
///     let [y, x] = item.id();
///     *to = from[[x, y]];
/// }
///
/// fn turn(q: &Queue, from: &(impl Input<u8> + ?Sized)) -> usm::Result<Vec<u8>> {
///     let mut to = DeviceArray::zeroed(q, 6)?;
///     q.launch([3, 2], transpose(&from.grid([2, 3]), &mut to))?;
///     to.to_vec()
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// assert_eq!(turn(&q, &DeviceArray::from_slice(&q, &[1, 2, 3, 4, 5, 6])?)?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), usm::Error>(())
/// ```
pub trait Reshape<T: Data>: Input<T> {
    /// Borrows the array as a grid of this shape, in which the last dimension varies fastest.
    ///
    /// Pass the result to a kernel's parameter [`Grid`](crate::Grid). You can also pass it to a
    /// parameter `&T` when the launch's range is a box inside the shape. Each work-item then gets
    /// the element at its own position.
    ///
    /// If the shape does not match the array's length, the launch returns `InvalidArgument`.
    fn grid<const D: usize>(&self, shape: [usize; D]) -> GridRef<'_, T, D> {
        GridRef { operand: shaped(self.operand(), shape), marker: PhantomData }
    }
}

/// Lets a kernel write any [`Output`] as a grid, or in chunks.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn swap(pair: &mut [u8]) {
///     (pair[0], pair[1]) = (pair[1], pair[0]);
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[1, 2, 3, 4])?;
/// q.launch(2, swap(&mut a.chunks_mut(2)))?;
/// assert_eq!(a.to_vec()?, [2, 1, 4, 3]);
/// # Ok::<(), usm::Error>(())
/// ```
pub trait ReshapeMut<T: Data>: Output<T> {
    /// Borrows the array mutably as a [grid](Reshape::grid) of this shape, to pass to a kernel's
    /// parameter `&mut T`. The elements outside the launch's range keep their values.
    fn grid_mut<const D: usize>(&mut self, shape: [usize; D]) -> GridMut<'_, T, D> {
        GridMut { operand: shaped((*self).operand(), shape), marker: PhantomData }
    }

    /// Borrows the array as one chunk of `width` consecutive elements for each work-item, to pass
    /// to a kernel's parameter `&mut [T]`.
    ///
    /// Unless the array has exactly `width` elements for each work-item, the launch returns
    /// `InvalidArgument`.
    fn chunks_mut(&mut self, width: usize) -> ChunksMut<'_, T> {
        ChunksMut { operand: shaped((*self).operand(), [width]), marker: PhantomData }
    }
}

impl<T: Data, A: Input<T> + ?Sized> Reshape<T> for A {}
impl<T: Data, A: Output<T> + ?Sized> ReshapeMut<T> for A {}

fn shaped<const D: usize>(operand: Operand<'_>, shape: [usize; D]) -> Operand<'_> {
    Operand { shape: Some((D, Geometry::widen(shape, 1))), ..operand }
}

/// An array that is borrowed as a grid. [`Reshape::grid`] returns one.
#[derive(Clone, Copy, Debug)]
pub struct GridRef<'a, T, const D: usize> {
    pub(crate) operand: Operand<'a>,
    marker: PhantomData<fn() -> T>,
}

/// An array that is borrowed mutably as a grid. [`ReshapeMut::grid_mut`] returns one.
#[derive(Debug)]
pub struct GridMut<'a, T, const D: usize> {
    pub(crate) operand: Operand<'a>,
    marker: PhantomData<fn() -> T>,
}

/// An array that is borrowed mutably in chunks. [`ReshapeMut::chunks_mut`] returns one.
#[derive(Debug)]
pub struct ChunksMut<'a, T> {
    pub(crate) operand: Operand<'a>,
    marker: PhantomData<fn() -> T>,
}
