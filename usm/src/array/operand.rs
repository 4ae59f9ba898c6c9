//! What commands and kernels accept as an array, and the adaptors that give one a shape.

use std::fmt;
use std::marker::PhantomData;

use usm_kernel::launch::Geometry;
use usm_runtime::{Source, View};

use super::kind::Kind;
use super::{Array, Slice, SliceMut};
use crate::Data;

mod private {
    pub trait Sealed {}

    /// A `&mut` of it borrows its elements exclusively.
    pub trait Exclusive {}

    /// An array as a command takes it.
    #[derive(Clone, Copy)]
    pub struct Operand<'a> {
        pub(crate) view: super::View<'a>,
        pub(crate) len: usize,
        /// The dimensions and the extents of its shape, if it has one.
        pub(crate) shape: Option<(usize, [usize; 3])>,
    }
}

pub(crate) use private::{Operand, Sealed};

impl fmt::Debug for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = self.shape.as_ref().map(|(dimensions, extents)| &extents[3 - dimensions..]);
        f.debug_struct("Operand").field("len", &self.len).field("shape", &shape).finish()
    }
}

/// The argument of a parameter `&T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}`",
    note = "pass `&array`, `&array.slice(…)` or `&array.grid(shape)`"
)]
pub trait Elements<T>: Sealed {
    #[doc(hidden)]
    fn operand(&self) -> Operand<'_>;
}

/// The argument of a parameter `&mut T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}` that can be written",
    note = "pass `&mut array`, `&mut array.slice_mut(…)` or `&mut array.grid_mut(shape)`"
)]
pub trait ElementsMut<T>: Elements<T> + private::Exclusive {}

/// The argument of a parameter `&[Cell<T>]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be shared as cells of `{T}`",
    note = "pass `&mut array`, `&mut array.slice_mut(…)` or `local(len)`"
)]
pub trait Shareable<T>: Sealed {
    #[doc(hidden)]
    fn source(&mut self) -> (Source<'_>, usize);
}

/// An array of any kind, or a slice of one, that a command can read.
///
/// Take it by reference, as `&(impl Input<T> + ?Sized)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}`",
    note = "pass `&array` or `&array.slice(…)`; to start from a `Vec`, use `DeviceArray::from_slice`"
)]
pub trait Input<T: Data>: Elements<T> {
    /// The number of elements.
    fn len(&self) -> usize {
        self.operand().len
    }

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The array with a shape, whose last dimension is the fastest: the argument of a
    /// [`Grid`](crate::Grid), or of a `&T` when the range is a box inside the shape.
    ///
    /// A shape that does not match the length is an error at the launch.
    fn grid<const D: usize>(&self, shape: [usize; D]) -> GridRef<'_, T, D>
    where
        Self: Sized,
    {
        GridRef { operand: shaped(self.operand(), shape), marker: PhantomData }
    }
}

/// An array of any kind, or a mutable slice of one, that a command can write.
///
/// Take it by reference, as `&mut (impl Output<T> + ?Sized)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}` that can be written",
    note = "pass `&mut array` or `&mut array.slice_mut(…)`"
)]
pub trait Output<T: Data>: Input<T> + ElementsMut<T> + Shareable<T> {
    /// As [`grid`](Input::grid), as the argument of a `&mut T`. Elements outside the range keep
    /// their values.
    fn grid_mut<const D: usize>(&mut self, shape: [usize; D]) -> GridMut<'_, T, D>
    where
        Self: Sized,
    {
        GridMut { operand: shaped((*self).operand(), shape), marker: PhantomData }
    }

    /// The array as a chunk of `width` elements for each work-item: the argument of a `&mut [T]`.
    fn chunks_mut(&mut self, width: usize) -> ChunksMut<'_, T>
    where
        Self: Sized,
    {
        ChunksMut { operand: shaped((*self).operand(), [width]), marker: PhantomData }
    }
}

fn shaped<const D: usize>(operand: Operand<'_>, shape: [usize; D]) -> Operand<'_> {
    Operand { shape: Some((D, Geometry::widen(shape, 1))), ..operand }
}

/// An array with a shape: see [`Input::grid`].
#[derive(Clone, Copy, Debug)]
pub struct GridRef<'a, T, const D: usize> {
    operand: Operand<'a>,
    marker: PhantomData<fn() -> T>,
}

/// An array with a shape, to write: see [`Output::grid_mut`].
#[derive(Debug)]
pub struct GridMut<'a, T, const D: usize> {
    operand: Operand<'a>,
    marker: PhantomData<fn() -> T>,
}

/// An array in chunks, to write: see [`Output::chunks_mut`].
#[derive(Debug)]
pub struct ChunksMut<'a, T> {
    pub(crate) operand: Operand<'a>,
    marker: PhantomData<fn() -> T>,
}

macro_rules! elements {
    ($([$($generics:tt)*] $ty:ty, |$this:ident| $operand:expr;)*) => {$(
        impl<T: Data, $($generics)*> Sealed for $ty {}

        impl<T: Data, $($generics)*> Elements<T> for $ty {
            #[inline]
            fn operand(&self) -> Operand<'_> {
                let $this = self;
                $operand
            }
        }
    )*};
}

fn whole<T: Data, K: Kind>(slice: Slice<'_, T, K>) -> Operand<'_> {
    Operand { view: slice.view, len: slice.len(), shape: None }
}

elements! {
    [K: Kind] Array<T, K>, |array| whole(array.whole());
    [K: Kind] Slice<'_, T, K>, |slice| whole(*slice);
    [K: Kind] SliceMut<'_, T, K>, |slice| whole(slice.0);
    [const D: usize] GridRef<'_, T, D>, |grid| grid.operand;
    [const D: usize] GridMut<'_, T, D>, |grid| grid.operand;
}

impl<T: Data, K: Kind> Input<T> for Slice<'_, T, K> {}
impl<T: Data, const D: usize> ElementsMut<T> for GridMut<'_, T, D> {}
impl<T, const D: usize> private::Exclusive for GridMut<'_, T, D> {}

macro_rules! outputs {
    ($($ty:ty),*) => {$(
        impl<T: Data, K: Kind> Input<T> for $ty {}
        impl<T: Data, K: Kind> Output<T> for $ty {}
        impl<T: Data, K: Kind> ElementsMut<T> for $ty {}
        impl<T, K> private::Exclusive for $ty {}

        impl<T: Data, K: Kind> Shareable<T> for $ty {
            fn source(&mut self) -> (Source<'_>, usize) {
                let Operand { view, len, .. } = (*self).operand();
                (Source::View(view), len)
            }
        }
    )*};
}

outputs!(Array<T, K>, SliceMut<'_, T, K>);
