//! Matrices as arguments: grids, and their transposes and blocks.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use usm_runtime::{Source, View};

use super::layout::Layout;
use super::mismatch;
use crate::array::{Cells, Elements, Flat, Operand, Sealed, Shareable, indices};
use crate::{Data, GridMut, GridRef, Input, Result};

/// A matrix that a function reads, or a batch of matrices of one shape. The trait is sealed.
///
/// | You pass | It is |
/// |---|---|
/// | `&a.grid([rows, columns])` | a matrix that is stored by rows |
/// | `&a.grid([count, rows, columns])` | a batch of `count` such matrices, one after another |
/// | `&grid.transposed()`, `&grid.block(rows, columns)` | a [view](MatrixView) of a matrix or a batch |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a matrix of `{T}`",
    note = "pass `&array.grid([rows, columns])`"
)]
pub trait Matrix<T>: Sealed {
    #[doc(hidden)]
    fn __view(&self) -> MatrixView<'_, T>;
}

/// A [`Matrix`] that a function writes: the result of [`grid_mut`](crate::ReshapeMut::grid_mut), or
/// [a view](MatrixViewMut) of that. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a matrix of `{T}` that can be written",
    note = "pass `&mut array.grid_mut([rows, columns])`"
)]
pub trait MatrixMut<T>: Matrix<T> {}

/// A view of a matrix as its transpose, or as a block of its rows and columns. Nothing is copied.
///
/// Call `transposed` or `block` on a grid to make one. A view of a batch applies to each of its
/// matrices.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let a = DeviceArray::from_slice(&q, &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let (x, mut y) = (DeviceArray::from_slice(&q, &[1.0, 10.0])?, DeviceArray::zeroed(&q, 2)?);
/// usm::blas::gemv(&q, 1.0, &a.grid([2, 3]).block(.., 1..).transposed(), &x, 0.0, &mut y)?;
/// assert_eq!(y.to_vec()?, [52.0, 63.0]);
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MatrixView<'a, T> {
    /// The whole of the grid that it is a view of.
    grid: Operand<'a>,
    start: usize,
    layout: Layout,
    marker: PhantomData<fn() -> T>,
}

/// A [`MatrixView`] that can be written. The array's elements outside the view keep their values.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let (a, mut c) = (DeviceArray::from_slice(&q, &[1.0f32, 2.0])?, DeviceArray::zeroed(&q, 6)?);
/// let right = &mut c.grid_mut([2, 3]).block(.., 1..);
/// usm::blas::gemm(&q, 1.0, &a.grid([2, 1]), &a.grid([1, 2]), 0.0, right)?;
/// assert_eq!(c.to_vec()?, [0.0, 1.0, 2.0, 0.0, 2.0, 4.0]);
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Debug)]
pub struct MatrixViewMut<'a, T>(MatrixView<'a, T>);

impl<'a, T: Data> MatrixView<'a, T> {
    fn of(grid: Operand<'a>) -> Self {
        let (_, shape) = grid.shape.expect("a grid has a shape");
        Self { grid, start: 0, layout: Layout::dense(shape), marker: PhantomData }
    }

    /// Returns the transpose of the matrix, whose rows are the columns of this one.
    pub fn transposed(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }

    /// Returns the part of the matrix that lies in the given rows and columns.
    ///
    /// # Panics
    ///
    /// Panics if a range is out of bounds, or ends before it starts, as slicing does.
    #[track_caller]
    pub fn block(self, rows: impl RangeBounds<usize>, columns: impl RangeBounds<usize>) -> Self {
        let Layout { shape, steps } = self.layout;
        let (rows, columns) = (indices(rows, shape[1]), indices(columns, shape[2]));
        // This overflows only for a shape that `checked` refuses, or an empty one.
        let skipped = [rows.start.wrapping_mul(steps[1]), columns.start.wrapping_mul(steps[2])];
        Self {
            start: skipped.into_iter().fold(self.start, usize::wrapping_add),
            layout: Layout { shape: [shape[0], rows.len(), columns.len()], steps },
            ..self
        }
    }

    /// Checks that the grid's shape fits its array, and returns the part of the array that a kernel
    /// takes. `function` and `argument` name the matrix in the error.
    pub(super) fn checked(self, function: &str, argument: &str) -> Result<Part<'a, T>> {
        let Self { grid, layout, marker, .. } = self;
        let whole = Self::of(grid).layout;
        if whole.len() != grid.len {
            let problem = format!("`{argument}` has {} elements, and the shape {whole}", grid.len);
            return Err(mismatch(function, problem));
        }
        let start = if layout.len() == 0 { 0 } else { self.start };
        let bytes = start * size_of::<T>()..(start + layout.span()) * size_of::<T>();
        Ok(Part { view: grid.view.slice(bytes), layout, marker })
    }
}

macro_rules! views {
    ($($ty:ty => $made:ident, |$this:ident| $view:expr, $wrap:expr;)*) => {$(
        impl<'a, T: Data> $ty {
            /// Returns a view of the transpose, as [`MatrixView::transposed`] does.
            pub fn transposed(self) -> $made<'a, T> {
                let $this = self;
                $wrap($view.transposed())
            }

            /// Returns a view of some rows and columns, as [`MatrixView::block`] does.
            ///
            /// # Panics
            ///
            /// Panics if a range is out of bounds, or ends before it starts, as slicing does.
            #[track_caller]
            pub fn block(
                self,
                rows: impl RangeBounds<usize>,
                columns: impl RangeBounds<usize>,
            ) -> $made<'a, T> {
                let $this = self;
                $wrap($view.block(rows, columns))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: Data> Matrix<T> for $ty {
            fn __view(&self) -> MatrixView<'_, T> {
                let $this = self;
                $view
            }
        }
    )*};
}

views! {
    GridRef<'a, T, 2> => MatrixView, |grid| MatrixView::of(grid.operand), std::convert::identity;
    GridRef<'a, T, 3> => MatrixView, |grid| MatrixView::of(grid.operand), std::convert::identity;
    GridMut<'a, T, 2> => MatrixViewMut, |grid| MatrixView::of(grid.operand), MatrixViewMut;
    GridMut<'a, T, 3> => MatrixViewMut, |grid| MatrixView::of(grid.operand), MatrixViewMut;
    MatrixViewMut<'a, T> => MatrixViewMut, |view| view.0, MatrixViewMut;
}

#[diagnostic::do_not_recommend]
impl<T: Data> Matrix<T> for MatrixView<'_, T> {
    fn __view(&self) -> MatrixView<'_, T> {
        *self
    }
}

impl<T> Sealed for MatrixView<'_, T> {}
impl<T> Sealed for MatrixViewMut<'_, T> {}
impl<T: Data> MatrixMut<T> for GridMut<'_, T, 2> {}
impl<T: Data> MatrixMut<T> for GridMut<'_, T, 3> {}
impl<T: Data> MatrixMut<T> for MatrixViewMut<'_, T> {}

/// A matrix, with the part of its array from its first element to its last. It is an [`Input`] of that part.
#[derive(Clone, Copy)]
pub(super) struct Part<'a, T> {
    pub(super) view: View<'a>,
    pub(super) layout: Layout,
    marker: PhantomData<fn() -> T>,
}

/// A [`Part`] that is borrowed exclusively. It is the argument of a `&[Cell<T>]`.
pub(super) struct PartMut<'a, T>(Part<'a, T>);

impl<T> Part<'_, T> {
    pub(super) fn transposed(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }

    /// A single matrix as a batch of `count` that all share its elements. A batch is left as it is.
    pub(super) fn repeated(mut self, count: usize) -> Self {
        if self.layout.shape[0] == 1 {
            (self.layout.shape[0], self.layout.steps[0]) = (count, 0);
        }
        self
    }
}

impl<'a, T: Data> PartMut<'a, T> {
    pub(super) fn of(
        matrix: &'a mut (impl MatrixMut<T> + ?Sized),
        function: &str,
        argument: &str,
    ) -> Result<Self> {
        (*matrix).__view().checked(function, argument).map(Self)
    }

    pub(super) fn part(&self) -> Part<'_, T> {
        self.0
    }

    pub(super) fn transposed(self) -> Self {
        Self(self.0.transposed())
    }
}

impl<T> Sealed for Part<'_, T> {}
impl<T> Flat for Part<'_, T> {}

#[diagnostic::do_not_recommend]
impl<T: Data> Input<T> for Part<'_, T> {}

#[diagnostic::do_not_recommend]
impl<T> Elements<T> for Part<'_, T> {
    fn operand(&self) -> Operand<'_> {
        Operand { view: self.view, len: self.view.bytes() / size_of::<T>(), shape: None }
    }
}

impl<T> Sealed for PartMut<'_, T> {}
impl<T> Cells<T> for PartMut<'_, T> {}

#[diagnostic::do_not_recommend]
impl<T> Shareable<T> for PartMut<'_, T> {
    fn source(&mut self) -> (Source<'_>, usize) {
        (Source::View(self.0.view), self.0.operand().len)
    }
}
