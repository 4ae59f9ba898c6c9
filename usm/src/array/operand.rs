//! What commands and kernels accept as an array.

use std::fmt;
use std::marker::PhantomData;

use usm_runtime::{Source, View};

use super::kind::Kind;
use super::{Array, GridMut, GridRef, Slice, SliceMut};
use crate::Data;

mod private {
    pub trait Sealed {}

    /// It has no shape. With this, users cannot implement `Input` for a grid of their own type.
    pub trait Flat {}

    /// Seals `Shareable` for each type of element.
    pub trait Cells<T> {}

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

pub(crate) use private::{Cells, Flat, Operand, Sealed};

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
pub trait Shareable<T>: Sealed + Cells<T> {
    #[doc(hidden)]
    fn source(&mut self) -> (Source<'_>, usize);
}

/// An array of any kind, or a slice of one, that a command can read.
///
/// To write a function that accepts all of these, take a `&(impl Input<T> + ?Sized)`. The trait is
/// sealed.
///
/// ```
/// use usm::prelude::*;
///
/// fn first(q: &Queue, array: &(impl Input<u8> + ?Sized)) -> usm::Result<u8> {
///     let mut all = vec![0; array.len()];
///     q.download(array, &mut all).map(|()| all[0])
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let a = SharedArray::from_slice(&q, &[1, 2, 3])?;
/// assert_eq!([first(&q, &a)?, first(&q, &a.slice(2..))?], [1, 3]);
/// # Ok::<(), usm::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}`",
    note = "pass `&array` or `&array.slice(…)`; to start from a `Vec`, use `DeviceArray::from_slice`"
)]
pub trait Input<T: Data>: Elements<T> + Flat {
    /// Returns the number of elements.
    fn len(&self) -> usize {
        self.operand().len
    }

    /// Returns whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// An array of any kind, or a mutable slice of one, that a command can write.
///
/// To write a function that accepts all of these, take a `&mut (impl Output<T> + ?Sized)`.
/// [`Input`] has an example. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}` that can be written",
    note = "pass `&mut array` or `&mut array.slice_mut(…)`"
)]
pub trait Output<T: Data>: Input<T> + ElementsMut<T> + Shareable<T> {}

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
impl<T, K> Flat for Slice<'_, T, K> {}
impl<T: Data, const D: usize> ElementsMut<T> for GridMut<'_, T, D> {}
impl<T, const D: usize> private::Exclusive for GridMut<'_, T, D> {}

macro_rules! outputs {
    ($($ty:ty),*) => {$(
        impl<T: Data, K: Kind> Input<T> for $ty {}
        impl<T: Data, K: Kind> Output<T> for $ty {}
        impl<T: Data, K: Kind> ElementsMut<T> for $ty {}
        impl<T, K> Flat for $ty {}
        impl<T, K> Cells<T> for $ty {}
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

/// An output as the cells of another type, which has its size and is no more aligned.
pub(crate) struct Recast<'a, U>(Operand<'a>, PhantomData<&'a mut U>);

impl<'a, U: Data> Recast<'a, U> {
    pub(crate) fn of<T: Data>(output: &'a mut (impl Output<T> + ?Sized)) -> Option<Self> {
        let fits = size_of::<U>() == size_of::<T>() && align_of::<U>() <= align_of::<T>();
        fits.then_some(Self((*output).operand(), PhantomData))
    }
}

impl<U> Sealed for Recast<'_, U> {}
impl<U> Cells<U> for Recast<'_, U> {}

impl<U: Data> Shareable<U> for Recast<'_, U> {
    fn source(&mut self) -> (Source<'_>, usize) {
        (Source::View(self.0.view), self.0.len)
    }
}
