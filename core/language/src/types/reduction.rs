//! Reductions over a whole launch.

use std::cell::Cell;
use std::fmt::{self, Debug};

use super::number::Sealed;
use super::{Combine, Data, Number, Total};

/// A type that [`Sum`], [`Min`] and [`Max`] can reduce: a [`Number`], or an array of such types.
///
/// Arrays are reduced element by element, so a `Sum<'_, [f32; 3]>` computes three sums.
pub trait Reducible: Data + private::Sealed {
    #[doc(hidden)]
    type __Total: Total<Self>;

    #[doc(hidden)]
    fn __identity(how: Combine) -> Self;

    #[doc(hidden)]
    fn __combine(self, how: Combine, other: Self) -> Self;
}

mod private {
    pub trait Sealed {}
    impl<T: super::Number> Sealed for T {}
    impl<T: super::Reducible, const N: usize> Sealed for [T; N] {}
}

impl<T: Number> Reducible for T {
    type __Total = T::__Sum;

    fn __identity(how: Combine) -> Self {
        <T as Sealed>::__identity(how)
    }

    #[inline(always)]
    fn __combine(self, how: Combine, other: Self) -> Self {
        self.__combine(how, other)
    }
}

impl<T: Reducible, const N: usize> Reducible for [T; N] {
    type __Total = [T::__Total; N];

    fn __identity(how: Combine) -> Self {
        [T::__identity(how); N]
    }

    #[inline(always)]
    fn __combine(self, how: Combine, other: Self) -> Self {
        std::array::from_fn(|i| self[i].__combine(how, other[i]))
    }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident::$method:ident, $state:ty, $take:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// The argument is `&mut a`, where `a` has exactly one element. The result replaces that
        /// element, whatever it held before. The order in which values are combined depends only
        /// on the device and the range, so a launch gives the same bits in every run.
        pub struct $name<'a, T: Reducible>(pub(crate) &'a Cell<$state>);

        // A derive would add a bound on the state, which users cannot name.
        impl<'a, T: Debug + Reducible> Debug for $name<'a, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }

        impl<T: Reducible> $name<'_, T> {
            /// Contributes `value` to the result. A work-item may call this any number of times.
            #[inline(always)]
            pub fn $method(&mut self, value: T) {
                let take: fn($state, T) -> $state = $take;
                self.0.set(take(self.0.get(), value));
            }
        }
    )*};
}

reductions! {
    /// A kernel's parameter that adds up values from all work-items of a launch.
    ///
    /// ```
    /// use usm::prelude::*;
    ///
    /// #[kernel]
    /// fn survey(value: &i32, mut total: Sum<'_, i32>, mut least: Min<'_, i32>) {
    ///     total.add(*value);
    ///     least.update(*value);
    /// }
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let values = DeviceArray::from_slice(&q, &[4, -1, 2])?;
    /// let (mut total, mut least) = (DeviceArray::zeroed(&q, 1)?, DeviceArray::zeroed(&q, 1)?);
    /// q.launch(3, survey(&values, &mut total, &mut least))?;
    /// assert_eq!([total.to_vec()?, least.to_vec()?], [[5], [-1]]);
    /// # Ok::<(), usm::Error>(())
    /// ```
    ///
    /// Integers wrap on overflow. Floats are summed with more digits than they have, so the error
    /// grows at most with the logarithm of the number of terms. If nothing is added, the result is
    /// zero.
    Sum::add, T::__Total, Total::add;
    /// A kernel's parameter that finds the least of the values from all work-items of a launch.
    ///
    /// [`Sum`] has an example. If no work-item gives a value, the result is infinity for a float,
    /// and the greatest value of the type for an integer.
    Min::update, T, |least, value| least.__combine(Combine::Min, value);
    /// A kernel's parameter that finds the greatest of the values from all work-items of a launch.
    ///
    /// It is used as [`Min`] is. If no work-item gives a value, the result is negative infinity for
    /// a float, and the least value of the type for an integer.
    Max::update, T, |greatest, value| greatest.__combine(Combine::Max, value);
}
