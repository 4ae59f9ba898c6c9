//! `exp`, `exp2` and `exp_m1`.
//!
//! With `x = n ln(2) + r` for a whole `n`, `exp(x)` is `2^n exp(r)`. The first factor only changes the
//! exponent, and `r` is small.

use usm_macros::function;

use super::Real;
use super::primitives::{estimate_exp2, is_estimated, polynomial};
use super::words::{either, high, is_within, nearest, shifted, two_to_the, with_high};

/// `x - n ln(2)`.
#[function]
pub(super) fn reduced<T: Real>(x: T, n: T) -> T {
    n.mul_add(-T::SHORT_LN_2_B, n.mul_add(-T::SHORT_LN_2_A, x))
}

/// `x * 2^k`, in two steps, so that it may overflow or be subnormal.
#[function]
pub(super) fn scaled_in_halves<T: Real>(x: T, k: i32) -> T {
    x * two_to_the::<T>(k >> 1) * two_to_the::<T>(k.wrapping_sub(k >> 1))
}

/// `x * 2^n`, for an `x` near one and any `n` from [`nearest`].
#[function]
pub(super) fn scaled<T: Real>(x: T, (n, k): (T, i32)) -> T {
    if is_within(n, either(126.0, 1022.0)) {
        return shifted(x, k);
    }
    let (near, overflowed) = (scaled_in_halves(x, k), n + T::INFINITY);
    let far = if n < T::ZERO { T::ZERO } else { overflowed };
    if is_within(n, either(200.0, 2000.0)) { near } else { far }
}

/// `e^x`.
#[function]
pub fn exp<T: Real>(x: T) -> T {
    if is_estimated::<T>() {
        return by_estimate(x, T::LOG2_E_A, T::LOG2_E_B, T::cast(LOG2_E_OVER_253));
    }
    let n = nearest(x, T::LOG2_E_A);
    scaled(polynomial(reduced(x, n.0), T::EXP), n)
}

/// `2^(x (a + b))`, where `slope` is `a / 253`. Here `n` is rounded down, and kept among the 254 normal
/// exponents. The estimate of the rest then overflows or underflows by itself. `n` is clamped as a fraction
/// of that range, which a GPU does for free.
#[function]
fn by_estimate<T: Real>(x: T, a: T, b: T, slope: T) -> T {
    let fraction = x.mul_add(slope, T::cast(START_OVER_253));
    let biased = fraction.max(T::ZERO).min(T::ONE).mul_add(T::cast(253.0), T::ROUNDER + T::ONE);
    let minus_n = (T::ROUNDER + T::cast(127.0)) - biased;
    let rest = x.mul_add(a, minus_n);
    let rest = if b == T::ZERO { rest } else { x.mul_add(b, rest) };
    estimate_exp2(rest) * with_high(x, high(biased) << 23)
}

const ONE_OVER_253: f64 = 1.0 / 253.0;
const LOG2_E_OVER_253: f64 = std::f64::consts::LOG2_E / 253.0;
/// The least exponent is -126, and a half less makes rounding go down. Zero stays clear of the tie.
const START_OVER_253: f64 = 125.5001 / 253.0;

/// `2^x`.
#[function]
pub fn exp2<T: Real>(x: T) -> T {
    if is_estimated::<T>() {
        // The estimate is within our bound only for a fraction that is not negative.
        return by_estimate(x, T::ONE, T::ZERO, T::cast(ONE_OVER_253));
    }
    let n = nearest(x, T::ONE);
    scaled(polynomial(x - n.0, T::EXP2), n)
}

/// `e^x - 1`, as `2^n (e^r - 1) + (2^n - 1)`. `n` is zero for as long as that sum would cancel.
#[function]
pub fn exp_m1<T: Real>(x: T) -> T {
    let is_small = is_within(x, T::cast(0.40625));
    let (n, k) = nearest(if is_small { T::ZERO } else { x }, T::LOG2_E_A);
    let r = reduced(x, n);
    let small = (r * r).mul_add(polynomial(r, T::EXP_M1), r);
    // `2^n` itself may overflow where the result does not.
    let half_power = two_to_the::<T>(k.max(-64) - 1);
    let large = half_power.mul_add(small, half_power - T::HALF) * T::TWO;
    let overflowed = x + T::INFINITY;
    let near = if is_small { small } else { large };
    let far = if x < T::ZERO { T::ONE } else { overflowed };
    (if is_within(x, either(89.0, 710.0)) { near } else { far }).copysign(x)
}
