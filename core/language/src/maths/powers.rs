//! `powf`, as `2^(y log2(x))`.
//!
//! That product may be a thousand, and its absolute error becomes the result's relative one. So the
//! logarithm is a pair, with some ten bits more than a float has.

use usm_macros::function;

use super::Real;
use super::exponentials::scaled;
use super::logarithms::split;
use super::primitives::polynomial;
use super::roots::reciprocal;
use super::words::{flipped, high, is_finite, nearest, shifted};

/// `atanh(f / (2 + f))` as a pair, which is half of `ln(1 + f)`.
#[function]
fn half_ln_1p<T: Real>(f: T) -> (T, T) {
    let inverse = reciprocal(f + T::TWO);
    let s = f * inverse;
    let s_low = s.mul_add(-f, s.mul_add(-T::TWO, f)) * inverse;
    let square = s * s;
    let cube = square * s;
    let cube_low = s.mul_add(s, -square).mul_add(s, square.mul_add(s, -cube));
    let sum = cube.mul_add(T::THIRD, s);
    let rounding = cube_low.mul_add(T::THIRD, cube.mul_add(T::THIRD, s - sum));
    // The slope of `atanh` is `1 + s² + s⁴ + …`.
    let from_s_low = s_low.mul_add(square.mul_add(square, square), s_low);
    (sum, cube.mul_add(polynomial(square, T::ATANH), rounding + from_s_low))
}

/// `a^y`, where both are finite and `a` is positive.
#[function]
fn ordinary_power<T: Real>(a: T, y: T) -> T {
    let (_, n, f) = split(a);
    let (half, half_low) = half_ln_1p(f);
    let (factor, factor_low) = (shifted(T::LOG2_E_A, 1), shifted(T::LOG2_E_B, 1));
    let log = half.mul_add(factor, n);
    let log_low = half_low.mul_add(factor, half.mul_add(factor_low, half.mul_add(factor, n - log)));
    let whole = nearest(y, log + log_low);
    scaled(polynomial(y.mul_add(log_low, y.mul_add(log, -whole.0)), T::EXP2), whole)
}

/// `x^y`.
#[function]
pub fn powf<T: Real>(x: T, y: T) -> T {
    let a = x.abs();
    let power = ordinary_power(a, y);
    let are_finite = is_finite(x) & is_finite(y);
    if are_finite & (x > T::ZERO) {
        return power;
    }
    let (sum, half) = (x + y, y * T::HALF);
    let limit = if (a > T::ONE) == (y > T::ZERO) { T::INFINITY } else { T::ZERO };
    let limit = if x.is_nan() | y.is_nan() { sum } else { limit };
    let limit = if (a == T::ONE) | (y == T::ZERO) { T::ONE } else { limit };
    let size = if are_finite & (x != T::ZERO) { power } else { limit };
    let (is_whole, negated) = (y.trunc() == y, flipped(size, high(x)));
    let signed = if is_whole & (half.trunc() != half) { negated } else { size };
    if is_finite(x) & (x < T::ZERO) & !is_whole { T::NAN } else { signed }
}
