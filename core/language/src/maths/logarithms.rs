//! `ln`, `log2`, `log10` and `ln_1p`.
//!
//! With `x = 2^n (1 + f)` for a whole `n`, `ln(x)` is `n ln(2) + ln(1 + f)`. `f` is exact, and `1 + f` is
//! within a factor of `sqrt(2)` of one, so that the sum cancels little.

use std::f64::consts::FRAC_1_SQRT_2;

use usm_macros::function;

use super::Real;
use super::coefficients::{LN_DOUBLE, LN_SINGLE};
use super::primitives::{estimate_log2, is_estimated, polynomial};
use super::roots::{reciprocal, rough_reciprocal};
use super::words::{high, is_finite, two_to_the, with_high};

/// The `n` for which `x / 2^n` is from `least` to twice that, in the place of an exponent.
#[function]
fn exponent<T: Real>(x: T, least: T) -> i32 {
    high(x).wrapping_sub(high(least)) & (-1 << T::SHIFT)
}

/// Such an exponent as a number, plus `more`.
#[function]
fn counted<T: Real>(exponent: i32, more: T) -> T {
    T::cast(exponent).mul_add(two_to_the::<T>(-T::SHIFT), more)
}

/// A number of the same sign and class as `x` that is not subnormal, then `n`, then `f`.
#[function]
pub(super) fn split<T: Real>(x: T) -> (T, T, T) {
    let is_tiny = high(x) < high(T::LEAST_NORMAL);
    let (raised, lowered) = (x * two_to_the::<T>(T::DIGITS), T::cast(-T::DIGITS));
    let normal = if is_tiny { raised } else { x };
    let exponent = exponent(normal, T::cast(FRAC_1_SQRT_2));
    let f = with_high(normal, high(normal).wrapping_sub(exponent)) - T::ONE;
    (normal, counted(exponent, if is_tiny { lowered } else { T::ZERO }), f)
}

/// Two factors of `ln(1 + f) - f`.
///
/// A polynomial in `f` would be long for `f64`. With `s = f / (2 + f)`, the logarithm is `2 atanh(s)`, and
/// `2s = f - sf`. So an error in `s` touches only the smaller term.
#[function]
fn excess<T: Real>(f: T) -> (T, T) {
    if T::IS_SINGLE {
        return (f * polynomial(f, LN_SINGLE), f);
    }
    let s = f * reciprocal(f + T::TWO);
    let square = s * s;
    (square.mul_add(polynomial(square, LN_DOUBLE), -f), s)
}

/// `logarithm` if `x` is positive and finite, and otherwise the one that `x` has in every base.
#[function]
fn or_special<T: Real>(x: T, logarithm: T) -> T {
    if is_estimated::<T>() {
        let special = estimate_log2(x);
        return if is_finite(special) { logarithm } else { special };
    }
    let infinite_or_nan = x.mul_add(T::INFINITY, T::INFINITY);
    let special = if x == T::ZERO { T::NEG_INFINITY } else { infinite_or_nan };
    let is_ordinary = (high(x).wrapping_sub(1) as u32) < (high(T::INFINITY) - 1) as u32;
    if is_ordinary { logarithm } else { special }
}

/// The natural logarithm.
#[function]
pub fn ln<T: Real>(x: T) -> T {
    let (normal, n, f) = split(x);
    let (a, b) = excess(f);
    or_special(normal, n.mul_add(T::LN_2, a.mul_add(b, f)))
}

/// The logarithm to base 2.
#[function]
pub fn log2<T: Real>(x: T) -> T {
    let (normal, n, f) = split(x);
    let (a, b) = excess(f);
    or_special(normal, n + f.mul_add(T::LOG2_E_A, a * b * T::LOG2_E_A))
}

/// The logarithm to base 10.
#[function]
pub fn log10<T: Real>(x: T) -> T {
    let (normal, n, f) = split(x);
    let (a, b) = excess(f);
    let small = (a * b).mul_add(T::LOG10_E_A, f.mul_add(T::LOG10_E_B, n * T::LOG10_2_B));
    or_special(normal, n.mul_add(T::LOG10_2_A, f.mul_add(T::LOG10_E_A, small)))
}

/// `n + more` and `f` for `1 + x`. `f` is `x / 2^n + (1 / 2^n - 1)`, and so has none of that sum's rounding.
/// That is exact only with `1 + f` from 3/4 to 3/2.
#[function]
fn split_1p<T: Real>(x: T, more: T) -> (T, T) {
    let exponent = exponent(x + T::ONE, T::cast(0.75));
    let scale = with_high(T::ONE, high(T::ONE).wrapping_sub(exponent).max(0));
    (counted(exponent, more), with_high(x, high(x).wrapping_sub(exponent)) + (scale - T::ONE))
}

/// `ln(1 + x)`.
#[function]
pub fn ln_1p<T: Real>(x: T) -> T {
    let (n, f) = split_1p(x, T::ZERO);
    let (a, b) = excess(f);
    or_special(x + T::ONE, n.mul_add(T::LN_2, a.mul_add(b, f)).copysign(x))
}

/// `ln(1 + x + low) + doublings ln(2)`, for a finite pair that is not negative.
#[function]
pub(super) fn ln_1p_of_pair<T: Real>(x: T, low: T, doublings: T) -> T {
    let (n, f) = split_1p(x, doublings);
    let (a, b) = excess(f);
    n.mul_add(T::LN_2, f + a.mul_add(b, low * rough_reciprocal(x + T::ONE)))
}
