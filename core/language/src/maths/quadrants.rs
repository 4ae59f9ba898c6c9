//! Reduces an angle to `k π/2 + r`, with a whole `k`, and `r` within about `π/4`.
//!
//! An angle can be so close to a multiple of `π/2` that 30 bits cancel, or 61 of an `f64`. So `π` is
//! needed to far more bits than the result has.

use usm_macros::function;

use super::Real;
use super::coefficients::BITS_OF_TWO_OVER_PI;
use super::primitives::table_entry;
use super::words::{bits, either, high, is_within, nearest, two_to_the};
use crate::types::Int;

/// Whether three parts of `π/2` are enough for this angle.
#[function]
fn is_moderate<T: Real>(x: T) -> bool {
    is_within(x, either(131_072.0, 2_147_483_648.0))
}

/// The low bits of `k`, and `r`. This is Cody and Waite's method, whose first step is exact.
#[function]
pub(super) fn quadrant<T: Real>(x: T) -> (i32, T) {
    let (n, k) = nearest(x, T::TWO_OVER_PI);
    let r = n.mul_add(-T::HALF_PI_C, n.mul_add(-T::HALF_PI_B, n.mul_add(-T::HALF_PI_A, x)));
    if is_moderate(x) {
        return (k, r);
    }
    let (k, r, _) = quadrant_of_huge(x);
    (k, r)
}

/// The same, with `r` as a pair.
#[function]
pub(super) fn quadrant_with_pair<T: Real>(x: T) -> (i32, T, T) {
    let (n, k) = nearest(x, T::TWO_OVER_PI);
    let exact = n.mul_add(-T::HALF_PI_A, x);
    let r = exact - n * T::HALF_PI_B;
    let low = -n.mul_add(T::HALF_PI_C, n.mul_add(T::HALF_PI_B, r - exact));
    if is_moderate(x) { (k, r, low) } else { quadrant_of_huge(x) }
}

/// 64 bits of the table, from this one on.
#[function]
fn window(first: u32) -> u64 {
    let (word, bit) = ((first >> 6) as usize, first & 63);
    let next = table_entry(BITS_OF_TWO_OVER_PI, word + 1);
    (table_entry(BITS_OF_TWO_OVER_PI, word) << bit) | (next >> 1 >> (63 - bit))
}

/// Payne and Hanek's method. `x` is an integer times a power of two, so the bits of `2/π` before some
/// place add only whole turns. The integer is multiplied by those that follow, in fixed point.
#[function]
fn quadrant_of_huge<T: Real>(x: T) -> (i32, T, T) {
    let leading = 1u64 << (T::DIGITS - 1);
    let integer = (bits(x) & (leading - 1)) | leading;
    let exponent = ((high(x) & i32::MAX) >> T::SHIFT) - T::BIAS - (T::DIGITS - 1);
    // The product is to have two bits before its point, and the table has 64.
    let first = (exponent + 62) as u32;
    let middle = window(first + 64);
    let upper = integer.wrapping_mul(window(first)).wrapping_add(integer.mul_hi(middle));
    let (upper, lower) = if T::IS_SINGLE {
        (upper, 0)
    } else {
        let part = integer.wrapping_mul(middle);
        let lower = part.wrapping_add(integer.mul_hi(window(first + 128)));
        (upper.wrapping_add((lower < part) as u64), lower)
    };
    let k = (upper.wrapping_add(1 << 61) >> 62) as i32;

    // The signed fraction is cut in three pieces, each of which a float holds exactly.
    let fraction = (upper << 2) as i64;
    let (width, a, b, c) = if T::IS_SINGLE {
        let piece = 0x1f_ffff;
        let (b, c) = ((fraction >> 22) as i32 & piece, (fraction >> 1) as i32 & piece);
        (21, T::cast((fraction >> 43) as i32), T::cast(b), T::cast(c))
    } else {
        let piece = 0x3ff_ffff_ffff;
        let b = ((upper << 22) | (lower >> 42)) & piece;
        (42, T::cast(fraction >> 22), T::cast(b), T::cast(lower & piece))
    };
    let unit = two_to_the::<T>(-width);
    let sum = b.mul_add(unit, a);
    let sum_low = c.mul_add(unit, b + (a - sum) * two_to_the::<T>(width)) * unit;

    // An infinity or a NaN makes this NaN.
    let signed_unit = x.mul_add(T::ZERO, unit.copysign(x));
    let (turns, turns_low) = (sum * signed_unit, sum_low * signed_unit);
    let small = turns_low.mul_add(T::HALF_PI_A, turns * T::HALF_PI_B);
    let r = turns.mul_add(T::HALF_PI_A, small);
    (if high(x) < 0 { -k } else { k }, r, turns.mul_add(T::HALF_PI_A, -r) + small)
}
