//! The functions whose results are exact.

use usm_macros::function;

use super::Real;
use super::words::{either, high, is_finite, shifted, two_to_the};

/// The nearest whole number, away from zero on a tie. Adding a full half would round the float just
/// below a half up to one.
#[function]
pub fn round<T: Real>(x: T) -> T {
    (x + either::<T>(BELOW_HALF.0, BELOW_HALF.1).copysign(x)).trunc()
}

const BELOW_HALF: (f32, f64) = (0.5f32.next_down(), 0.5f64.next_down());

/// An `f64` has 2,098 exponents, and each round but one takes off 52.
const MOST_ROUNDS: u32 = 44;

/// `x % y`, by long division. Each round divides by `y` times a power of two, which is such that the
/// quotient's whole part fits in a float. That is then right or one too great, and the rest is exact.
#[function]
pub fn remainder<T: Real>(x: T, y: T) -> T {
    let (size, divisor) = (x.abs(), y.abs());
    let mut rest = if is_finite(x) & (divisor > T::ZERO) { size } else { T::NAN };
    let mut rounds = 0;
    while (rest >= divisor) & (rounds < MOST_ROUNDS) {
        // This multiple is not subnormal, so that its exponent can be raised further.
        let raised = divisor * two_to_the::<T>(T::DIGITS - 1);
        let base = if rest >= raised { raised } else { divisor };
        let multiple =
            shifted(base, (((high(rest) - high(base)) >> T::SHIFT) - (T::DIGITS - 1)).max(0));
        let left = (rest / multiple).trunc().mul_add(-multiple, rest);
        let restored = left + multiple;
        rest = if left < T::ZERO { restored } else { left };
        rounds += 1;
    }
    rest.copysign(x)
}
