//! Reciprocals and roots: a first guess, improved by Newton's method or by its next higher order.

use usm_macros::function;

use super::Real;
use super::primitives::{
    estimate_exp2, estimate_log2, estimate_recip, estimate_rsqrt, has_estimates, is_estimated,
};
use super::words::{high, is_finite, is_within, two_to_the, with_high};

/// `1 / x` to 20 bits or more, where both are normal.
#[function]
pub(super) fn rough_reciprocal<T: Real>(x: T) -> T {
    if has_estimates() { estimate_recip(x) } else { T::ONE / x }
}

/// `1 / x` to a unit in the last place, where both are normal.
#[function]
pub(super) fn reciprocal<T: Real>(x: T) -> T {
    let guess = rough_reciprocal(x);
    if T::IS_SINGLE | !has_estimates() {
        return guess;
    }
    let error = guess.mul_add(-x, T::ONE);
    guess.mul_add(error.mul_add(error, error), guess)
}

/// `1 / sqrt(x)` to two units in the last place, for a normal `x`.
#[function]
pub(super) fn normal_rsqrt<T: Real>(x: T) -> T {
    if !has_estimates() {
        return T::ONE / x.sqrt();
    }
    let guess = estimate_rsqrt(x);
    if T::IS_SINGLE {
        return guess;
    }
    let error = (x * guess).mul_add(-guess, T::ONE);
    (guess * error).mul_add(error.mul_add(T::cast(0.375), T::HALF), guess)
}

/// `sqrt(x)`, all but correctly rounded, for a finite `x` that is zero or far from subnormal.
#[function]
pub(super) fn root<T: Real>(x: T) -> T {
    if !has_estimates() {
        return x.sqrt();
    }
    let inverse = normal_rsqrt(x + T::LEAST_NORMAL);
    let guess = x * inverse;
    guess.mul_add(-guess, x).mul_add(inverse * T::HALF, guess)
}

/// `1 / sqrt(x)`.
#[function]
pub fn rsqrt<T: Real>(x: T) -> T {
    if !has_estimates() {
        return normal_rsqrt(x);
    }
    // An `f32` takes no branch. An `f64` would pay too much for the products.
    let above_normal = high(x).wrapping_sub(high(T::LEAST_NORMAL)) as u32;
    if !T::IS_SINGLE & (above_normal < (high(T::INFINITY) - high(T::LEAST_NORMAL)) as u32) {
        return normal_rsqrt(x);
    }
    let (is_tiny, raised) = (is_within(x, T::LEAST_NORMAL), x * two_to_the::<T>(64));
    let normal = if is_tiny { raised } else { x };
    let (guess, improved) = (estimate_rsqrt(normal), normal_rsqrt(normal));
    // Improving zero or infinity gives NaN.
    let result = if T::IS_SINGLE | improved.is_nan() { guess } else { improved };
    let lowered = result * two_to_the::<T>(32);
    if is_tiny { lowered } else { result }
}

/// A better `x^(-1/3)` than `guess`, with three times as many correct digits.
#[function]
fn towards_inverse_cbrt<T: Real>(x: T, guess: T) -> T {
    let error = (x * guess).mul_add(-(guess * guess), T::ONE);
    (guess * error).mul_add(error.mul_add(T::cast(TWO_NINTHS), T::THIRD), guess)
}

const TWO_NINTHS: f64 = 2.0 / 9.0;

/// The cube root. It starts from `x^(-1/3)`, which can be improved without dividing.
#[function]
pub fn cbrt<T: Real>(x: T) -> T {
    let (size, is_small) = (x.abs(), is_within(x, T::ONE));
    let raised = size * two_to_the::<T>(96);
    let a = if is_small { raised } else { size };
    let inverse = if is_estimated::<T>() {
        estimate_exp2(estimate_log2(a) * -T::THIRD)
    } else {
        // A high word is nearly a logarithm. Taking off a fifteenth centres its error, of 4 %.
        let start = high(T::ONE) / 3 * 4 - (1 << T::SHIFT) / 15;
        let guess = with_high(T::ONE, start - (high(a) as u32 / 3) as i32);
        towards_inverse_cbrt(a, towards_inverse_cbrt(a, guess))
    };
    let slope = inverse * inverse;
    let guess = a * slope;
    let root = (guess * guess).mul_add(-guess, a).mul_add(slope * T::THIRD, guess);
    let lowered = root * two_to_the::<T>(-32);
    let result = (if is_small { lowered } else { root }).copysign(x);
    if is_finite(x) & (x != T::ZERO) { result } else { x }
}

/// `sqrt(x² + y²)`, with both scaled by the power of two that brings the greater near one.
#[function]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    let (x, y) = (x.abs(), y.abs());
    let (greater, lesser) = if x < y { (y, x) } else { (x, y) };
    let exponent = (high(greater) & high(T::INFINITY)).max(high(T::LEAST_NORMAL));
    let exponent = exponent.min(high(two_to_the::<T>(T::BIAS - 1)));
    let scale = with_high(T::ONE, 2 * high(T::ONE) - exponent);
    let (a, b) = (greater * scale, lesser * scale);
    let length = root(a.mul_add(a, b * b)) * with_high(T::ONE, exponent);
    if (x == T::INFINITY) | (y == T::INFINITY) { T::INFINITY } else { length }
}
