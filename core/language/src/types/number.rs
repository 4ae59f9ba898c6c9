//! The traits that generic kernels name their numbers by.

use std::fmt::{Debug, Display};
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

use half::f16;

use super::total::Compensated;
use super::{Combine, Data, Total};
use crate::twin::Primitive;

mod sealed {
    use crate::twin::generated::{ByValue, Link, Linked, Probe};

    /// The siblings of `min` and its like. Only a bound brings them into scope, as it does `MinMax`.
    macro_rules! siblings {
        ($($sibling:ident $name:literal ($($other:ty),*);)*) => {$(
            fn $sibling(
                self: Box<Self>,
                _: (Probe<Self>, $(Probe<$other>,)*),
                _: Probe<Self>,
            ) -> Link<ByValue, ((), (), ()), impl Fn() -> Linked<ByValue>> {
                // SAFETY: the method of that name is built in, and takes `self`.
                Link::new(|| unsafe { Linked::new::<Self>($name, None, None) })
            }
        )*};
    }

    /// Holds any number exactly.
    pub enum Wide {
        Int(i128),
        Float(f64),
    }

    pub trait Sealed: Sized {
        /// What the host sums many of them in.
        type __Sum: super::Total<Self>;

        /// What the algorithms' kernels sum many of them in.
        type __Wide: super::Number;

        /// The number with the greatest `__rank`. For a float it is a NaN.
        const __LAST: Self;

        const __IS_FLOAT: bool = false;

        fn __widen(self) -> Wide;
        fn __narrow(wide: Wide) -> Self;
        fn __combine(self, how: super::Combine, other: Self) -> Self;
        fn __identity(how: super::Combine) -> Self;

        /// An integer of its width that sorts as it does, or for a float as by `total_cmp`.
        /// The algorithms' kernels use it.
        fn __rank(self) -> u64;

        /// The same as `__combine`, under a name that kernels can call. There `how` is a constant.
        #[inline(always)]
        fn __join(self, how: super::Combine, other: Self) -> Self {
            self.__combine(how, other)
        }

        siblings! {
            __usm_link_min "min" (Self);
            __usm_link_max "max" (Self);
            __usm_link_clamp "clamp" (Self, Self);
        }
    }
}

pub(crate) use sealed::Sealed;
use sealed::Wide;

/// Gives `min`, `max` and `clamp` to any [`Number`] in generic code.
///
/// A bound `T: Number` brings these methods with it. Do not import this trait: on concrete integers
/// its methods would clash with those of `Ord`.
pub trait MinMax: Sized + Sealed {
    /// Returns the lesser of two numbers. If just one is NaN, it returns the other.
    fn min(self, other: Self) -> Self;
    /// Returns the greater of two numbers. If just one is NaN, it returns the other.
    fn max(self, other: Self) -> Self;
    /// Restricts the number to lie between `min` and `max`.
    ///
    /// # Panics
    ///
    /// Panics unless `min <= max`. In a kernel, that is a fault.
    fn clamp(self, min: Self, max: Self) -> Self;
}

/// An integer of up to 64 bits, or an `f16`, `f32` or `f64`.
///
/// Use it as the bound of a kernel or a function that works on any of these. It gives the
/// arithmetic operators, the comparisons, [`min`, `max` and `clamp`](MinMax), and
/// [`cast`](Self::cast) in the place of `as`. [`Int`] and [`Float`] add the methods of each kind of
/// number. You cannot implement it for other types.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn square<T: Number>(value: &mut T) {
///     *value = *value * *value;
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[1.5f32, -2.0])?;
/// q.launch(2, square(&mut a))?;
/// assert_eq!(a.to_vec()?, [2.25, 4.0]);
/// # Ok::<(), usm::Error>(())
/// ```
pub trait Number:
    Data
    + MinMax
    + Primitive
    + Debug
    + Display
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// The number zero.
    const ZERO: Self;
    /// The number one.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// Converts any number to this type, as `value as Self` does.
    ///
    /// Use it where `as` does not compile: in generic code, as in `T::cast(0.5)`, and for `f16`. A
    /// conversion to `f16` goes by way of `f32`, and so may round twice. `usm::convert` rounds only
    /// once.
    #[inline(always)]
    fn cast(value: impl Number) -> Self {
        Self::__narrow(value.__widen())
    }
}

macro_rules! min_max {
    ($ty:ty, $via:ident) => {
        impl MinMax for $ty {
            #[inline(always)]
            fn min(self, other: Self) -> Self {
                $via::min(self, other)
            }

            #[inline(always)]
            fn max(self, other: Self) -> Self {
                $via::max(self, other)
            }

            #[inline(always)]
            fn clamp(self, min: Self, max: Self) -> Self {
                $via::clamp(self, min, max)
            }
        }
    };
}

/// Calls `$with` on the methods of [`Int`] that `std` has.
macro_rules! int_methods {
    ($with:ident) => {
        $with!(count_ones, count_zeros, leading_zeros, trailing_zeros; () -> u32);
        $with!(swap_bytes, reverse_bits, wrapping_neg; () -> Self);
        $with!(rotate_left, rotate_right, wrapping_shl, wrapping_shr, pow, wrapping_pow; (n: u32) -> Self);
        $with!(wrapping_add, wrapping_sub, wrapping_mul, div_euclid, rem_euclid; (other: Self) -> Self);
        $with!(saturating_add, saturating_sub, saturating_mul; (other: Self) -> Self);
        $with!(checked_add, checked_sub, checked_mul, checked_div; (other: Self) -> Option<Self>);
    };
}

/// Calls `$with` on the methods of [`Float`] that `std` has.
macro_rules! float_methods {
    ($with:ident) => {
        $with!(abs, signum, floor, ceil, round, round_ties_even, trunc, fract, recip; () -> Self);
        $with!(sqrt, cbrt, exp, exp2, exp_m1, ln, log2, log10, ln_1p, to_degrees, to_radians; () -> Self);
        $with!(sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh; () -> Self);
        $with!(powf, log, hypot, atan2, copysign, div_euclid, rem_euclid; (other: Self) -> Self);
        $with!(powi; (n: i32) -> Self);
        $with!(mul_add; (a: Self, b: Self) -> Self);
        $with!(sin_cos; () -> (Self, Self));
        $with!(is_nan, is_infinite, is_finite, is_sign_positive, is_sign_negative; () -> bool);
    };
}

macro_rules! signature {
    ($name:ident ($($arg:ident: $ty:ty),*) -> $result:ty) => {
        #[doc = concat!("Does what `", stringify!($name), "` does for the numbers of `std`.")]
        fn $name(self, $($arg: $ty),*) -> $result;
    };
    ($($name:ident),+; $parameters:tt -> $result:ty) => { $(signature!($name $parameters -> $result);)+ };
}

macro_rules! inherent {
    ($name:ident ($($arg:ident: $ty:ty),*) -> $result:ty) => {
        #[inline(always)]
        #[track_caller]
        fn $name(self, $($arg: $ty),*) -> $result {
            Self::$name(self, $($arg),*)
        }
    };
    ($($name:ident),+; $parameters:tt -> $result:ty) => { $(inherent!($name $parameters -> $result);)+ };
}

macro_rules! through_f32 {
    ($name:ident ($($arg:ident: $ty:ty),*) -> $result:ty) => {
        #[inline(always)]
        fn $name(self, $($arg: $ty),*) -> $result {
            self.to_f32().$name($($arg.into()),*).halve()
        }
    };
    ($($name:ident),+; $parameters:tt -> $result:ty) => { $(through_f32!($name $parameters -> $result);)+ };
}

/// An integer of up to 64 bits, as a bound for generic kernels and functions.
///
/// It adds the bitwise operators and the common methods of integers to [`Number`]. Each method does
/// what the method of that name in `std` does, and panics where that does.
///
/// ```
/// use usm::prelude::*;
///
/// #[function]
/// fn hamming_distance<T: Int>(a: T, b: T) -> u32 {
///     (a ^ b).count_ones()
/// }
///
/// assert_eq!(hamming_distance(0b1010u8, 0b0110), 2);
/// ```
pub trait Int:
    Number
    + Eq
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
    /// The size of the type in bits.
    const BITS: u32;

    int_methods!(signature);

    /// Multiplies in twice the width, and returns the upper half of the product.
    fn mul_hi(self, other: Self) -> Self;
}

/// An `f16`, `f32` or `f64`, as a bound for generic kernels and functions.
///
/// It adds negation and the functions of floats to [`Number`]. Import it also to call
/// [`rsqrt`](Self::rsqrt), [`erf`](Self::erf) and [`erfc`](Self::erfc), which `std` lacks, or to
/// call any of these functions on an `f16`.
///
/// ```
/// use usm::prelude::*;
///
/// #[function]
/// fn sigmoid<T: Float>(x: T) -> T {
///     T::ONE / (T::ONE + (-x).exp())
/// }
///
/// assert_eq!(sigmoid(0.0f32), 0.5);
/// assert_eq!(sigmoid(f16::ZERO), f16::from_f32(0.5));
/// ```
///
/// An `f16` computes in `f32`, and rounds after each operation. On a device, functions such as
/// `exp` and `sin` may differ from the host's in the last places: `docs/language.md` gives the
/// tolerance of each.
pub trait Float: Number + Neg<Output = Self> {
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The difference between 1 and the next greater value.
    const EPSILON: Self;

    float_methods!(signature);

    /// Returns `1 / sqrt(self)`.
    fn rsqrt(self) -> Self;
    /// Returns the error function of the number.
    fn erf(self) -> Self;
    /// Returns `1 - erf(self)`, and stays accurate where `erf(self)` is close to one.
    fn erfc(self) -> Self;
}

macro_rules! integers {
    ($($ty:ty: $double:ty),*) => {$(
        impl Sealed for $ty {
            type __Sum = Self;
            type __Wide = Self;

            const __LAST: Self = Self::MAX;

            #[inline(always)]
            fn __widen(self) -> Wide {
                Wide::Int(self as i128)
            }

            #[inline(always)]
            fn __narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Int(value) => value as Self,
                    Wide::Float(value) => value as Self,
                }
            }

            #[inline(always)]
            fn __combine(self, how: Combine, other: Self) -> Self {
                match how {
                    Combine::Add => self.wrapping_add(other),
                    Combine::Mul => self.wrapping_mul(other),
                    Combine::And => self & other,
                    Combine::Or => self | other,
                    Combine::Xor => self ^ other,
                    Combine::Min => Ord::min(self, other),
                    _ => Ord::max(self, other),
                }
            }

            fn __identity(how: Combine) -> Self {
                [0, 1, Self::MAX, Self::MIN, !0, 0, 0][how as usize]
            }

            #[inline(always)]
            fn __rank(self) -> u64 {
                self.abs_diff(Self::MIN) as u64
            }
        }

        min_max!($ty, Ord);

        impl Number for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
        }

        impl Int for $ty {
            const BITS: u32 = Self::BITS;

            int_methods!(inherent);

            #[inline(always)]
            fn mul_hi(self, other: Self) -> Self {
                ((self as $double * other as $double) >> Self::BITS) as Self
            }
        }
    )*};
}

integers!(i8: i16, i16: i32, i32: i64, i64: i128, isize: i128, u8: u16, u16: u32, u32: u64, u64: u128, usize: u128);

macro_rules! floats {
    ($($ty:ident by $wide:ident in $sum:ty, $from:expr, $methods:ident, $erf:ident, $erfc:ident;)*) => {$(
        impl Sealed for $ty {
            type __Sum = $sum;
            type __Wide = $wide;

            const __LAST: Self = Self::from_bits(!0 >> 1);
            const __IS_FLOAT: bool = true;

            #[inline(always)]
            fn __widen(self) -> Wide {
                Wide::Float(self.into())
            }

            #[inline(always)]
            fn __narrow(wide: Wide) -> Self {
                $from(match wide {
                    Wide::Int(value) => value as $wide,
                    Wide::Float(value) => value as $wide,
                })
            }

            #[inline(always)]
            fn __combine(self, how: Combine, other: Self) -> Self {
                match how {
                    Combine::Add => self + other,
                    Combine::Mul => self * other,
                    Combine::Min => Self::min(self, other),
                    Combine::Max => Self::max(self, other),
                    _ => unreachable!("a kernel that combines the bits of floats is refused"),
                }
            }

            fn __identity(how: Combine) -> Self {
                [$from(0.0), $from(1.0), Self::INFINITY, Self::NEG_INFINITY][how as usize]
            }

            #[inline(always)]
            fn __rank(self) -> u64 {
                let (bits, sign) = (self.to_bits(), 1 << (8 * size_of::<Self>() - 1));
                (if bits & sign == 0 { bits | sign } else { !bits }).into()
            }
        }

        min_max!($ty, $ty);

        impl Float for $ty {
            const INFINITY: Self = Self::INFINITY;
            const NEG_INFINITY: Self = Self::NEG_INFINITY;
            const NAN: Self = Self::NAN;
            const EPSILON: Self = Self::EPSILON;

            float_methods!($methods);

            #[inline(always)]
            fn rsqrt(self) -> Self {
                $from($wide::from(self).sqrt().recip())
            }

            #[inline]
            fn erf(self) -> Self {
                $from(libm::$erf(self.into()))
            }

            #[inline]
            fn erfc(self) -> Self {
                $from(libm::$erfc(self.into()))
            }
        }
    )*};
}

floats! {
    f16 by f32 in f64, f16::from_f32, through_f32, erff, erfcf;
    f32 by f32 in f64, f32::from, inherent, erff, erfcf;
    f64 by f64 in Compensated, f64::from, inherent, erf, erfc;
}

macro_rules! float_constants {
    ($($ty:ty: $zero:expr, $one:expr;)*) => {$(
        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
        }
    )*};
}

float_constants!(f16: f16::ZERO, f16::ONE; f32: 0.0, 1.0; f64: 0.0, 1.0;);

/// Takes the result of a method of `f32` to that of the same method of `f16`.
trait Halve<T> {
    fn halve(self) -> T;
}

impl Halve<f16> for f32 {
    #[inline(always)]
    fn halve(self) -> f16 {
        f16::from_f32(self)
    }
}

impl Halve<(f16, f16)> for (f32, f32) {
    #[inline(always)]
    fn halve(self) -> (f16, f16) {
        (self.0.halve(), self.1.halve())
    }
}

impl Halve<bool> for bool {
    #[inline(always)]
    fn halve(self) -> bool {
        self
    }
}
