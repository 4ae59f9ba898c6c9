//! How the host adds up many numbers, with an error that does not grow with how many they are.

use std::fmt::Debug;

use half::f16;

/// A running sum of `T`s.
pub trait Total<T>: Copy + Debug + 'static {
    /// The sum of nothing.
    const ZERO: Self;

    /// With one more term.
    fn add(self, term: T) -> Self;
    /// With all the terms of another.
    fn merge(self, other: Self) -> Self;
    /// The sum, rounded once.
    fn value(self) -> T;
}

macro_rules! totals {
    ($($ty:ty as $total:ty, $add:path, $narrow:expr;)*) => {$(
        impl Total<$ty> for $total {
            const ZERO: Self = 0 as Self;

            #[inline(always)]
            fn add(self, term: $ty) -> Self {
                $add(self, Self::from(term))
            }

            fn merge(self, other: Self) -> Self {
                $add(self, other)
            }

            fn value(self) -> $ty {
                $narrow(self)
            }
        }
    )*};
    ($($ty:ident),*) => { totals!($($ty as $ty, $ty::wrapping_add, $ty::from;)*); };
}

totals!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

totals! {
    f16 as f64, std::ops::Add::add, f16::from_f64;
    f32 as f64, std::ops::Add::add, |total| total as f32;
}

/// A sum of `f64`s, beside the sum of all that its additions rounded off.
#[derive(Clone, Copy, Debug)]
pub struct Compensated {
    sum: f64,
    error: f64,
}

impl Total<f64> for Compensated {
    const ZERO: Self = Self { sum: 0.0, error: 0.0 };

    /// Knuth's exact error of an addition. Unlike in Kahan's method, the next need not wait for it.
    #[inline(always)]
    fn add(self, term: f64) -> Self {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        Self { sum, error: self.error + ((self.sum - (sum - taken)) + (term - taken)) }
    }

    fn merge(self, other: Self) -> Self {
        Self { error: self.error + other.error, ..self }.add(other.sum)
    }

    fn value(self) -> f64 {
        if self.error.is_finite() { self.sum + self.error } else { self.sum }
    }
}

impl<T: Copy, A: Total<T>, const N: usize> Total<[T; N]> for [A; N] {
    const ZERO: Self = [A::ZERO; N];

    #[inline(always)]
    fn add(self, terms: [T; N]) -> Self {
        std::array::from_fn(|i| self[i].add(terms[i]))
    }

    fn merge(self, other: Self) -> Self {
        std::array::from_fn(|i| self[i].merge(other[i]))
    }

    fn value(self) -> [T; N] {
        self.map(A::value)
    }
}
