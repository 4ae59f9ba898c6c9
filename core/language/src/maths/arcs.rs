//! The inverse trigonometric functions. Each is a multiple of `π/2`, plus or minus a small angle.

use usm_macros::function;

use super::Real;
use super::primitives::polynomial;
use super::roots::{reciprocal, root};
use super::words::{flipped, high, is_within, shifted, two_to_the};

/// `π/2 + angle`, or `π + angle` if it `is_straight`, rounded once.
#[function]
fn turned<T: Real>(angle: T, is_straight: bool) -> T {
    let (right, straight) = (T::HALF_PI_FACTORS_A, shifted(T::HALF_PI_FACTORS_A, 1));
    (if is_straight { straight } else { right }).mul_add(T::HALF_PI_FACTORS_B, angle)
}

/// `asin(a)` for `a = |x|`, if that is less than a half. Otherwise it is `acos(a)`, which is
/// `2 asin(sqrt((1 - a) / 2))`. The truth value says whether it is the first. The arc is given as its first
/// term, and two factors of the rest.
#[function]
fn small_arc<T: Real>(x: T) -> (bool, T, T, T) {
    let (a, is_sine) = (x.abs(), is_within(x, T::HALF));
    let (near, far) = (a * a, a.mul_add(-T::HALF, T::HALF));
    let twice_root = root(a.mul_add(-T::TWO, T::TWO));
    let (first, square) = if is_sine { (a, near) } else { (twice_root, far) };
    (is_sine, first, first * square, polynomial(square, T::ASIN))
}

/// The arcsine. An arc above one would be rounded more coarsely than its complement, so that takes off one
/// term at a time.
#[function]
pub fn asin<T: Real>(x: T) -> T {
    let (is_sine, first, a, b) = small_arc(x);
    let (arc, complement) = (a.mul_add(b, first), a.mul_add(-b, turned(-first, false)));
    (if is_sine { arc } else { complement }).copysign(x)
}

/// The arccosine.
#[function]
pub fn acos<T: Real>(x: T) -> T {
    let (is_sine, first, a, b) = small_arc(x);
    let arc = a.mul_add(b, first);
    let is_negative = high(x) < 0;
    let signed = flipped(arc, high(x));
    let other = turned(if is_sine { -signed } else { signed }, !is_sine);
    if is_sine | is_negative { other } else { arc }
}

#[function]
fn atan_up_to_one<T: Real>(t: T) -> T {
    let square = t * t;
    (square * t).mul_add(polynomial(square, T::ATAN), t)
}

/// The arctangent. Beyond one, it is `π/2 - atan(1 / x)`.
#[function]
pub fn atan<T: Real>(x: T) -> T {
    let (a, huge) = (x.abs(), two_to_the::<T>(64));
    let inverse = reciprocal(if T::IS_SINGLE | is_within(a, huge) { a } else { huge });
    let is_steep = a > T::ONE;
    let arc = atan_up_to_one(if is_steep { inverse } else { a });
    let complement = turned(-arc, false);
    (if is_steep { complement } else { arc }).copysign(x)
}

/// The angle of the point `(x, y)`, from that to the nearest axis.
#[function]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    let (height, width) = (y.abs(), x.abs());
    let (is_steep, is_left) = (height > width, high(x) < 0);
    let (lesser, greater) = if is_steep { (width, height) } else { (height, width) };
    // Two zeros and two infinities have no quotient.
    let (quotient, of_equals) = (lesser / greater, if y == T::ZERO { T::ZERO } else { T::ONE });
    let arc = atan_up_to_one(if height == width { of_equals } else { quotient });
    let signed = flipped(arc, high(x));
    let other = turned(if is_steep { -signed } else { signed }, !is_steep);
    (if is_steep | is_left { other } else { arc }).copysign(y)
}
