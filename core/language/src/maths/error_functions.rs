//! `erf` and `erfc`. The second falls about as `exp(-x²)` does, so both are exponentials.

use usm_macros::function;

use super::Real;
use super::coefficients::{ERF_FAR_SINGLE, ERF_NEAR_SINGLE};
use super::exponentials::{exp_m1, scaled_in_halves};
use super::primitives::{estimate_exp2, is_estimated, polynomial};
use super::roots::reciprocal;
use super::words::{either, nearest};

/// The error function, as one minus the exponential of a polynomial.
#[function]
pub fn erf<T: Real>(x: T) -> T {
    let (size, limit) = (x.abs(), either::<T>(4.0, 6.0));
    if is_estimated::<T>() {
        // Near zero, the estimate would cancel.
        let far = T::ONE - estimate_exp2(polynomial(size.min(limit), ERF_FAR_SINGLE));
        let (far, near) = (far.copysign(x), x.mul_add(polynomial(x * x, ERF_NEAR_SINGLE), x));
        return if size >= T::ONE { far } else { near };
    }
    let a = if size > limit { limit } else { size };
    exp_m1(-a.mul_add(polynomial(a, T::ERF), a)).copysign(x)
}

/// `exp(a²) erfc(a)`. Times `1 + 2a` it is close to one, and smooth in `a / (a + 3)`.
#[function]
fn scaled_erfc<T: Real>(a: T) -> T {
    let rest = polynomial(a.mul_add(reciprocal(a + T::cast(3.0)), -T::HALF), T::ERFC);
    let inverse = reciprocal(a.mul_add(T::TWO, T::ONE));
    let quotient = rest.mul_add(inverse, inverse);
    let residual = quotient.mul_add(a * -T::TWO, T::ONE) + (rest - quotient);
    residual.mul_add(inverse, quotient)
}

/// One minus the error function. The square in `exp(-x²)` is not rounded until it has been reduced.
#[function]
pub fn erfc<T: Real>(x: T) -> T {
    let (size, limit) = (x.abs(), either::<T>(10.125, 27.25));
    let a = if size > limit { limit } else { size };
    let (n, k) = nearest(a * a, -T::LOG2_E_A);
    let r = n.mul_add(-T::SHORT_LN_2_B, a.mul_add(-a, n * -T::SHORT_LN_2_A));
    let tail = scaled_in_halves(scaled_erfc(a) * polynomial(r, T::EXP), k);
    let mirrored = T::TWO - tail;
    if x < T::ZERO { mirrored } else { tail }
}
