//! The methods of complex floats.

use num_complex::Complex;
use usm_macros::library;

use super::arithmetic::{from, mul, new, scale};
use crate::types::Float;

#[library]
pub(super) fn norm<T: Float>(z: Complex<T>) -> T {
    z.re.hypot(z.im)
}

#[library]
pub(super) fn arg<T: Float>(z: Complex<T>) -> T {
    z.im.atan2(z.re)
}

#[library]
pub(super) fn to_polar<T: Float>(z: Complex<T>) -> (T, T) {
    (norm(z), arg(z))
}

#[library]
pub(super) fn cis<T: Float>(angle: T) -> Complex<T> {
    new(angle.cos(), angle.sin())
}

#[library]
pub(super) fn from_polar<T: Float>(radius: T, angle: T) -> Complex<T> {
    scale(&cis(angle), radius)
}

/// The first arms are the limits that the polar form would turn into NaN.
#[library]
pub(super) fn exp<T: Float>(z: Complex<T>) -> Complex<T> {
    let (grows, is_real) = (z.re == T::INFINITY, z.im == T::ZERO);
    match z.im.is_finite() {
        false if z.re == T::NEG_INFINITY => from(T::ZERO),
        false if grows => new(z.re, T::NAN),
        true if is_real && (grows || z.re.is_nan()) => z,
        _ => from_polar(z.re.exp(), z.im),
    }
}

#[library]
pub(super) fn ln<T: Float>(z: Complex<T>) -> Complex<T> {
    new(norm(z).ln(), arg(z))
}

/// A root of a number on an axis takes no angle, and so is exact where it can be.
#[library]
pub(super) fn sqrt<T: Float>(z: Complex<T>) -> Complex<T> {
    let two = T::ONE + T::ONE;
    if z.im == T::ZERO {
        let root = z.re.abs().sqrt();
        if z.re.is_sign_positive() { new(root, z.im) } else { new(T::ZERO, root.copysign(z.im)) }
    } else if z.re == T::ZERO {
        let root = (z.im.abs() / two).sqrt();
        new(root, root.copysign(z.im))
    } else {
        from_polar(norm(z).sqrt(), arg(z) / two)
    }
}

#[library]
pub(super) fn powf<T: Float>(z: Complex<T>, exponent: T) -> Complex<T> {
    match exponent == T::ZERO {
        true => from(T::ONE),
        false => from_polar(norm(z).powf(exponent), arg(z) * exponent),
    }
}

#[library]
pub(super) fn powc<T: Float>(z: Complex<T>, exponent: Complex<T>) -> Complex<T> {
    match exponent.re == T::ZERO && exponent.im == T::ZERO {
        true => from(T::ONE),
        false => exp(mul(exponent, ln(z))),
    }
}

#[library]
pub(super) fn sin<T: Float>(z: Complex<T>) -> Complex<T> {
    new(z.re.sin() * z.im.cosh(), z.re.cos() * z.im.sinh())
}

#[library]
pub(super) fn cos<T: Float>(z: Complex<T>) -> Complex<T> {
    new(z.re.cos() * z.im.cosh(), -z.re.sin() * z.im.sinh())
}

#[library]
pub(super) fn sinh<T: Float>(z: Complex<T>) -> Complex<T> {
    new(z.re.sinh() * z.im.cos(), z.re.cosh() * z.im.sin())
}

#[library]
pub(super) fn cosh<T: Float>(z: Complex<T>) -> Complex<T> {
    new(z.re.cosh() * z.im.cos(), z.re.sinh() * z.im.sin())
}

#[library]
pub(super) fn is_nan<T: Float>(z: Complex<T>) -> bool {
    z.re.is_nan() || z.im.is_nan()
}

#[library]
pub(super) fn is_finite<T: Float>(z: Complex<T>) -> bool {
    z.re.is_finite() && z.im.is_finite()
}

#[library]
pub(super) fn is_infinite<T: Float>(z: Complex<T>) -> bool {
    !is_finite(z) && !is_nan(z)
}
