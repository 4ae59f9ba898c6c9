//! The hyperbolic functions, from exponentials; and their inverses, from logarithms.

use usm_macros::function;

use super::Real;
use super::exponentials::reduced;
use super::logarithms::ln_1p_of_pair;
use super::primitives::{estimate_exp2, is_estimated, polynomial};
use super::roots::{normal_rsqrt, reciprocal};
use super::words::{either, is_finite, is_within, nearest, shifted, two_to_the};

/// `cosh(r) - 1`, and `sinh(r) - r + addend`.
#[function]
fn rests<T: Real>(r: T, addend: T) -> (T, T) {
    let square = r * r;
    (
        square * polynomial(square, T::COSH),
        (square * r).mul_add(polynomial(square, T::SINH), addend),
    )
}

/// `2 / 4^k`, or something as negligible.
#[function]
fn lesser_weight<T: Real>(k: i32) -> T {
    two_to_the::<T>(k.min(32).wrapping_mul(-2).wrapping_add(1))
}

/// `sum * 2^(k - 2)`, unless `a` is so large that `k` means nothing.
#[function]
fn weighted<T: Real>(a: T, sum: T, k: i32) -> T {
    let (near, far) = (sum * two_to_the::<T>(k.wrapping_sub(2)), a + T::INFINITY);
    if is_within(a, either(89.5, 710.5)) { near } else { far }
}

/// With `|x| = k ln(2) + r` and `w = 2 / 4^k`, the hyperbolic cosine is `2^(k - 2) (2 e^r + w e^-r)`.
#[function]
pub fn cosh<T: Real>(x: T) -> T {
    let a = x.abs();
    let (n, k) = nearest(a, T::LOG2_E_A);
    let (r, w) = (reduced(a, n), lesser_weight::<T>(k));
    let (even, odd) = rests(r, r);
    weighted(a, (even + odd).mul_add(T::TWO, (even - odd).mul_add(w, w)) + T::TWO, k)
}

/// Likewise, the hyperbolic sine is `2^(k - 2) ((2 - w) cosh(r) + (2 + w) sinh(r))`. The terms that cancel
/// are exact.
#[function]
pub fn sinh<T: Real>(x: T) -> T {
    let a = x.abs();
    let (n, k) = nearest(a, T::LOG2_E_A);
    let (r, r_low) = (n.mul_add(-T::SHORT_LN_2_A, a), n * -T::SHORT_LN_2_B);
    let ((even, odd), w) = (rests(r + r_low, r_low), lesser_weight::<T>(k));
    let (less, more) = (T::TWO - w, T::TWO + w);
    weighted(a, more.mul_add(r, less) + less.mul_add(even, more * odd), k).copysign(x)
}

#[function]
fn tanh_near_zero<T: Real>(a: T) -> T {
    let square = a * a;
    (square * a).mul_add(polynomial(square, T::TANH), a)
}

/// `1 - 2 / (power + 1)`, which is `tanh(x)` if `power` is `e^2x`.
#[function]
pub(super) fn tanh_from<T: Real>(power: T) -> T {
    reciprocal(power + T::ONE).mul_add(-T::TWO, T::ONE)
}

/// The hyperbolic tangent.
#[function]
pub fn tanh<T: Real>(x: T) -> T {
    let a = x.abs();
    let is_far = a >= either(1.0, 0.625);
    let size = if is_estimated::<T>() {
        let far = tanh_from(estimate_exp2(a * shifted(T::LOG2_E_A, 1)));
        let near = tanh_near_zero(a);
        if is_far { far } else { near }
    } else if is_far {
        let twice = shifted(if is_within(a, T::cast(20.0)) { a } else { T::cast(20.0) }, 1);
        let (n, k) = nearest(twice, T::LOG2_E_A);
        tanh_from(shifted(polynomial(reduced(twice, n), T::EXP), k))
    } else {
        tanh_near_zero(a)
    };
    size.copysign(x)
}

/// `ln(1 + sum + low)` while `a` can be squared. Beyond that, `asinh(a)` and `acosh(a)` are `ln(2a)`.
#[function]
fn area<T: Real>(a: T, sum: T, low: T) -> T {
    let is_moderate = is_within(a, two_to_the::<T>(60));
    let (sum, low, doublings) =
        if is_moderate { (sum, low, T::ZERO) } else { (a, T::ZERO, T::ONE) };
    let logarithm = ln_1p_of_pair(sum, low, doublings);
    if is_finite(a) { logarithm } else { a }
}

/// `ln(x + sqrt(x² + 1))`, with the root and the sum as pairs.
#[function]
pub fn asinh<T: Real>(x: T) -> T {
    let a = x.abs();
    let square = a.mul_add(a, T::ONE);
    let inverse = normal_rsqrt(square);
    let root = square * inverse;
    let residual = a.mul_add(a, root.mul_add(-root, T::ONE));
    let rest = residual.mul_add(inverse * T::HALF, root - T::ONE);
    let sum = a + rest;
    let result = area(a, sum, (a - sum) + rest).copysign(x);
    if is_within(a, two_to_the::<T>(-T::DIGITS / 2)) { x } else { result }
}

/// `ln(x + sqrt(x² - 1))`, with the root and the sum as pairs. With `t = x - 1`, `x² - 1` is `2t + t²`.
#[function]
pub fn acosh<T: Real>(x: T) -> T {
    let (t, square) = (x - T::ONE, x.mul_add(x, -T::ONE));
    let inverse = normal_rsqrt(square + T::LEAST_NORMAL);
    let root = square * inverse;
    let residual = t.mul_add(t, root.mul_add(-root, t + t));
    let sum = root + t;
    let result = area(x, sum, residual.mul_add(inverse * T::HALF, (root - sum) + t));
    if x >= T::ONE { result } else { T::NAN }
}

/// `ln(1 + 2x / (1 - x)) / 2`, with the divisor and the quotient as pairs.
#[function]
pub fn atanh<T: Real>(x: T) -> T {
    let a = x.abs();
    let (twice, divisor) = (a + a, T::ONE - a);
    let inverse = reciprocal(divisor);
    let quotient = twice * inverse;
    let residual = quotient.mul_add(a - (T::ONE - divisor), quotient.mul_add(-divisor, twice));
    let inside = ln_1p_of_pair(quotient, residual * inverse, T::ZERO) * T::HALF;
    let outside = if a == T::ONE { T::INFINITY } else { T::NAN };
    (if is_within(a, T::ONE) { inside } else { outside }).copysign(x)
}
