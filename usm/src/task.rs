//! The arrays of a host task, and the slices that its closure is given for them.

use std::marker::PhantomData;

use smallvec::SmallVec;
use usm_runtime::Indirect;

use crate::array::Elements;
use crate::kind::HostVisible;
use crate::{Array, Data, Slice, SliceMut};

/// The first byte and the length of each array of a running task, in order.
type Places<'a> = &'a mut dyn Iterator<Item = (*mut u8, usize)>;

mod private {
    /// The shape of a task's arrays, without the lifetimes of their borrows.
    pub trait Shape: 'static {
        type Slices<'t>;

        /// # Safety
        ///
        /// The places are those of arrays of this shape, which the caller may use so for `'t`.
        unsafe fn lend<'t>(places: super::Places<'_>) -> Self::Slices<'t>;
    }

    #[derive(Debug)]
    pub struct Reading<T>(super::PhantomData<T>);

    #[derive(Debug)]
    pub struct Writing<T>(super::PhantomData<T>);

    #[derive(Default)]
    #[expect(missing_debug_implementations, reason = "users never have one")]
    pub struct Uses<'a>(pub(crate) super::SmallVec<[super::Indirect<'a>; 4]>);
}

use private::{Reading, Writing};
pub(crate) use private::{Shape, Uses};

/// The arrays that a [host task](crate::Queue::host_task) uses.
///
/// | You pass | The closure is given |
/// |---|---|
/// | `&array`, `&array.slice(…)` | `&[T]` |
/// | `&mut array`, `&mut array.slice_mut(…)` | `&mut [T]` |
/// | a tuple of up to eight of these, or of such tuples | a tuple of the same shape |
///
/// Each array is a host array or a shared array. Pass `()` for a task that uses none. The trait is
/// sealed.
#[diagnostic::on_unimplemented(
    message = "a host task cannot use `{Self}`",
    note = "pass `&array` or `&mut array` for a `HostArray` or a `SharedArray`, or a tuple of those"
)]
pub trait TaskArrays {
    #[doc(hidden)]
    type Shape: Shape;

    #[doc(hidden)]
    fn list<'a>(&'a self, uses: &mut Uses<'a>);
}

/// The slices that the closure of a host task is given for the arrays `A`. See [`TaskArrays`].
pub type TaskSlices<'t, A> = <<A as TaskArrays>::Shape as Shape>::Slices<'t>;

fn next<T: Data>(places: Places<'_>) -> *mut [T] {
    let (start, bytes) = places.next().unwrap_or_default();
    let start = if bytes == 0 { std::ptr::dangling_mut() } else { start.cast() };
    std::ptr::slice_from_raw_parts_mut(start, bytes / size_of::<T>())
}

impl<T: Data> Shape for Reading<T> {
    type Slices<'t> = &'t [T];

    unsafe fn lend<'t>(places: Places<'_>) -> &'t [T] {
        // SAFETY: the caller's promise; arrays are aligned, and any bytes are valid `Data`.
        unsafe { &*next(places) }
    }
}

impl<T: Data> Shape for Writing<T> {
    type Slices<'t> = &'t mut [T];

    unsafe fn lend<'t>(places: Places<'_>) -> &'t mut [T] {
        // SAFETY: as for `Reading`.
        unsafe { &mut *next(places) }
    }
}

macro_rules! arrays {
    ($($array:ty => $shape:ident, $writes:literal;)*) => {$(
        impl<T: Data, K: HostVisible> TaskArrays for $array {
            type Shape = $shape<T>;

            fn list<'a>(&'a self, uses: &mut Uses<'a>) {
                uses.0.push(Indirect { view: (**self).operand().view, writes: $writes });
            }
        }
    )*};
}

arrays! {
    &Array<T, K> => Reading, false;
    &Slice<'_, T, K> => Reading, false;
    &SliceMut<'_, T, K> => Reading, false;
    &mut Array<T, K> => Writing, true;
    &mut SliceMut<'_, T, K> => Writing, true;
}

impl Shape for () {
    type Slices<'t> = ();

    unsafe fn lend<'t>(_: Places<'_>) -> Self::Slices<'t> {}
}

impl TaskArrays for () {
    type Shape = ();

    fn list<'a>(&'a self, _: &mut Uses<'a>) {}
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Shape),*> Shape for ($($part,)*) {
            type Slices<'t> = ($($part::Slices<'t>,)*);

            unsafe fn lend<'t>(places: Places<'_>) -> Self::Slices<'t> {
                // SAFETY: the caller's promise; the parts take their places in the order of `list`.
                unsafe { ($($part::lend(places),)*) }
            }
        }

        impl<$($part: TaskArrays),*> TaskArrays for ($($part,)*) {
            type Shape = ($($part::Shape,)*);

            fn list<'a>(&'a self, uses: &mut Uses<'a>) {
                $(self.$index.list(uses);)*
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
