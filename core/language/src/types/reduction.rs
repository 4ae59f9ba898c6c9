//! Reductions over a whole launch.

use std::cell::Cell;
use std::fmt::{self, Debug};

use super::number::Sealed;
use super::{Combine, Data, Number, Total};

/// What a launch can reduce: a [`Number`], or an array of them, element by element.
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
        /// Its argument is `&mut a`, of one element, which the result replaces. The order of
        /// combination depends only on the device and the range, so floats repeat bit for bit.
        pub struct $name<'a, T: Reducible>(pub(crate) &'a Cell<$state>);

        // A derive would add a bound on the state, which users cannot name.
        impl<'a, T: Debug + Reducible> Debug for $name<'a, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }

        impl<T: Reducible> $name<'_, T> {
            /// Takes one more value into the result.
            #[inline(always)]
            pub fn $method(&mut self, value: T) {
                let take: fn($state, T) -> $state = $take;
                self.0.set(take(self.0.get(), value));
            }
        }
    )*};
}

reductions! {
    /// The sum of all that a launch adds. Integers wrap. Floats are summed with more digits than
    /// they have, so the error grows at most with the logarithm of their number.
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
    Sum::add, T::__Total, Total::add;
    /// The least of all that a launch offers; or, of nothing, infinity or the greatest integer.
    Min::update, T, |least, value| least.__combine(Combine::Min, value);
    /// The greatest of all that a launch offers; or, of nothing, the opposite of [`Min`]'s.
    Max::update, T, |greatest, value| greatest.__combine(Combine::Max, value);
}
