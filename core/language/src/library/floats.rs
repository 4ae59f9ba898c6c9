//! The methods of floats.

use std::cmp::Ordering;
use std::num::FpCategory;

use usm_macros::library;

use super::integers::{Integer, Unsigned};
use crate::types::{Float, Number, f16};

mod kinds {
    use super::{Float, Unsigned, f16};

    /// A float with inherent methods. No user can name it, so a type parameter of theirs is none.
    pub trait Concrete: Float {
        type Bits: Unsigned;
    }

    /// One of Rust's own.
    pub trait Wide: Concrete {}

    macro_rules! concrete {
        ($($ty:ty: $bits:ty),*) => {$(
            impl Concrete for $ty {
                type Bits = $bits;
            }
        )*};
    }

    concrete!(f16: u16, f32: u32, f64: u64);

    impl Wide for f32 {}
    impl Wide for f64 {}
}

use kinds::{Concrete, Wide};

macro_rules! unary {
    ($($name:ident)*) => {
        #[library]
        impl<T: Float> T {
            $(fn $name(self) -> T;)*
        }
    };
}

unary! {
    abs signum floor ceil round round_ties_even trunc fract recip to_degrees to_radians sqrt cbrt
    exp exp2 exp_m1 ln log2 log10 ln_1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
}

#[library]
impl<T: Float> T {
    fn copysign(self, sign: T) -> T;
    fn div_euclid(self, other: T) -> T;
    fn rem_euclid(self, other: T) -> T;
    fn hypot(self, other: T) -> T;
    fn powf(self, exponent: T) -> T;
    fn powi(self, exponent: i32) -> T;
    fn log(self, base: T) -> T;
    fn atan2(self, other: T) -> T;
    fn mul_add(self, factor: T, addend: T) -> T;
    fn sin_cos(self) -> (T, T);
    fn is_nan(self) -> bool;
    fn is_infinite(self) -> bool;
    fn is_finite(self) -> bool;
    fn is_sign_positive(self) -> bool;
    fn is_sign_negative(self) -> bool;
}

#[library(alone)]
impl<T: Float> T {
    fn rsqrt(self) -> T;
    fn erf(self) -> T;
    fn erfc(self) -> T;
}

#[library]
impl<T: Concrete> T {
    fn min(self, other: T) -> T;
    fn max(self, other: T) -> T;
    fn clamp(self, min: T, max: T) -> T;

    fn total_cmp(&self, other: &T) -> Ordering {
        self.__rank().cmp(&other.__rank())
    }
}

#[library(declared)]
impl<T: Concrete> T {
    fn is_normal(self) -> bool;
    fn to_bits(self) -> T::Bits;
    fn from_bits(bits: T::Bits) -> T;

    fn classify(self) -> FpCategory {
        match () {
            () if self.is_nan() => FpCategory::Nan,
            () if self.is_infinite() => FpCategory::Infinite,
            () if self.is_normal() => FpCategory::Normal,
            () if self.to_bits() << 1 == <T::Bits as Number>::ZERO => FpCategory::Zero,
            () => FpCategory::Subnormal,
        }
    }

    fn to_le_bytes(self) -> <T::Bits as Integer>::Bytes {
        self.to_bits().to_le_bytes()
    }

    fn to_be_bytes(self) -> <T::Bits as Integer>::Bytes {
        self.to_bits().to_be_bytes()
    }

    fn to_ne_bytes(self) -> <T::Bits as Integer>::Bytes {
        self.to_le_bytes()
    }

    fn from_le_bytes(bytes: <T::Bits as Integer>::Bytes) -> T {
        T::from_bits(T::Bits::from_le_bytes(bytes))
    }

    fn from_be_bytes(bytes: <T::Bits as Integer>::Bytes) -> T {
        T::from_bits(T::Bits::from_be_bytes(bytes))
    }

    fn from_ne_bytes(bytes: <T::Bits as Integer>::Bytes) -> T {
        T::from_le_bytes(bytes)
    }
}

#[library(declared)]
impl<T: Wide> T {
    fn is_subnormal(self) -> bool;

    fn next_up(self) -> T {
        let (bits, one) = (self.to_bits(), <T::Bits as Number>::ONE);
        match () {
            () if self.is_nan() || self == T::INFINITY => self,
            () if bits << 1 == <T::Bits as Number>::ZERO => T::from_bits(one),
            () => T::from_bits(if self.is_sign_positive() { bits + one } else { bits - one }),
        }
    }

    fn next_down(self) -> T {
        if self.is_nan() { self } else { -(-self).next_up() }
    }

    /// Halves first only where the sum could overflow, since that could lose the last bit of a tiny one.
    fn midpoint(self, other: T) -> T {
        let half = T::cast(0.5f32);
        let is_large = self.abs().max(other.abs()) > T::MAX * half;
        if is_large { self * half + other * half } else { (self + other) * half }
    }

    unsafe fn to_int_unchecked<I: Integer>(self) -> I {
        I::cast(self)
    }
}

#[library]
impl f16 {
    fn from_f32(value: f32) -> f16;
    fn to_f32(self) -> f32;
    fn to_f64(self) -> f64;
}
