//! The two formats of floats, and their bits.
//!
//! The sign and the exponent are in the *high word*: all 32 bits of an `f32`, or the upper half of an
//! `f64`. So the same arithmetic on `i32`s serves both, and a GPU has no wider registers.

use usm_macros::function;

use super::coefficients::Coefficients;
use crate::types::{Float, Number};

/// `f32` or `f64`.
pub trait Real: Float + Coefficients {
    /// Whether it is `f32`.
    const IS_SINGLE: bool;
    /// How many bits of the high word are below the exponent.
    const SHIFT: i32;
    /// What is added to an exponent where it is stored.
    const BIAS: i32;
    /// How many significant bits it has.
    const DIGITS: i32;
    /// The least positive number that is not subnormal.
    const LEAST_NORMAL: Self;
    /// Adding this rounds a small number to a whole one, which is then in the low bits of the sum.
    const ROUNDER: Self;
    /// One half.
    const HALF: Self;
    /// Two.
    const TWO: Self;
}

macro_rules! real {
    ($($ty:ident $shift:literal),*) => {$(
        impl Real for $ty {
            const IS_SINGLE: bool = size_of::<$ty>() == 4;
            const SHIFT: i32 = $shift;
            const BIAS: i32 = $ty::MAX_EXP - 1;
            const DIGITS: i32 = $ty::MANTISSA_DIGITS as i32;
            const LEAST_NORMAL: Self = $ty::MIN_POSITIVE;
            const ROUNDER: Self = 1.5 / $ty::EPSILON;
            const HALF: Self = 0.5;
            const TWO: Self = 2.0;
        }
    )*};
}

real!(f32 23, f64 20);

/// The constant for this type.
#[function]
pub(super) fn either<T: Real>(single: f32, double: f64) -> T {
    if T::IS_SINGLE { T::cast(single) } else { T::cast(double) }
}

#[function]
pub(super) fn bits<T: Real>(x: T) -> u64 {
    if T::IS_SINGLE { f32::cast(x).to_bits() as u64 } else { f64::cast(x).to_bits() }
}

#[function]
pub(super) fn high<T: Real>(x: T) -> i32 {
    (bits(x) >> (T::DIGITS - 1 - T::SHIFT)) as i32
}

/// `x`, with another high word.
#[function]
pub(super) fn with_high<T: Real>(x: T, word: i32) -> T {
    if T::IS_SINGLE {
        T::cast(f32::from_bits(word as u32))
    } else {
        T::cast(f64::from_bits(((word as u32 as u64) << 32) | (bits(x) as u32 as u64)))
    }
}

/// `x * 2^n`, where both that and `x` are normal.
#[function]
pub(super) fn shifted<T: Real>(x: T, n: i32) -> T {
    with_high(x, high(x).wrapping_add(n << T::SHIFT))
}

/// `2^n`, where that is normal.
#[function]
pub(super) fn two_to_the<T: Real>(n: i32) -> T {
    shifted(T::ONE, n)
}

/// `-x` if bit 31 of `word` is set, or else `x`.
#[function]
pub(super) fn flipped<T: Real>(x: T, word: i32) -> T {
    with_high(x, high(x) ^ (word & i32::MIN))
}

/// `x.abs() < limit`, where only the high words count. That spares a comparison of `f64`s. The limit is
/// far from the ends of their range.
#[function]
pub(super) fn is_within<T: Real>(x: T, limit: T) -> bool {
    f32::from_bits(high(x) as u32).abs() < f32::from_bits(high(limit) as u32)
}

#[function]
pub(super) fn is_finite<T: Real>(x: T) -> bool {
    if T::IS_SINGLE { x.abs() < T::INFINITY } else { (high(x) & i32::MAX) < high(T::INFINITY) }
}

/// The whole number that is nearest to `x * factor`, in both forms. If the product is huge, the float is
/// still close to it, and the integer means nothing.
#[function]
pub(super) fn nearest<T: Real>(x: T, factor: T) -> (T, i32) {
    let sum = x.mul_add(factor, T::ROUNDER);
    (sum - T::ROUNDER, (bits(sum) as i32).wrapping_sub(bits(T::ROUNDER) as i32))
}
