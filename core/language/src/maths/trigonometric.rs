//! `sin`, `cos` and `tan`, from polynomials in what is left of the angle within its quadrant.

use usm_macros::function;

use super::Real;
use super::primitives::polynomial;
use super::quadrants::{quadrant, quadrant_with_pair};
use super::roots::reciprocal;
use super::words::flipped;

/// The sine and the cosine. Where only one is used, the last steps of the other are dead code.
#[function]
pub fn sin_cos<T: Real>(x: T) -> (T, T) {
    let (k, r) = quadrant(x);
    let square = r * r;
    // Adding zero keeps the sine of -0.0 negative.
    let sin = square.mul_add(r, T::ZERO).mul_add(polynomial(square, T::SIN), r);
    let cos = square.mul_add(polynomial(square, T::COS), T::ONE);
    let (sin, cos) = if k & 1 == 0 { (sin, cos) } else { (cos, sin) };
    (flipped(sin, k << 30), flipped(cos, k.wrapping_add(1) << 30))
}

/// The sine.
#[function]
pub fn sin<T: Real>(x: T) -> T {
    sin_cos(x).0
}

/// The cosine.
#[function]
pub fn cos<T: Real>(x: T) -> T {
    sin_cos(x).1
}

/// The tangent. In an odd quadrant it is `-1 / tan(r)`, so `tan(r)` is a pair.
#[function]
pub fn tan<T: Real>(x: T) -> T {
    let (k, r, r_low) = quadrant_with_pair(x);
    let square = r * r;
    let rest = (square * r).mul_add(polynomial(square, T::TAN), r_low.mul_add(square, r_low));
    let (tan, inverse) = (r + rest, -reciprocal(r + rest));
    let error = ((r - tan) + rest).mul_add(inverse, tan.mul_add(inverse, T::ONE));
    let inverse = inverse.mul_add(error, inverse);
    if k & 1 == 0 { tan } else { inverse }
}
