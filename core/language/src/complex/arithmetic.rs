//! The operators of complex numbers, and the methods that take nothing but those of their parts.

use std::ops::Neg;

use num_complex::Complex;
use usm_macros::library;

use crate::types::Number;

#[library]
pub(super) fn new<T: Number>(re: T, im: T) -> Complex<T> {
    Complex { re, im }
}

#[library]
pub(super) fn from<T: Number>(re: T) -> Complex<T> {
    new(re, T::ZERO)
}

#[library]
pub(super) fn i<T: Number>() -> Complex<T> {
    new(T::ZERO, T::ONE)
}

#[library]
pub(super) fn norm_sqr<T: Number>(z: &Complex<T>) -> T {
    z.re * z.re + z.im * z.im
}

#[library]
pub(super) fn l1_norm<T: Number + Neg<Output = T>>(z: &Complex<T>) -> T {
    // Adding zero turns -0 into 0.
    let re = if z.re < T::ZERO { -z.re } else { z.re + T::ZERO };
    if z.im < T::ZERO { re - z.im } else { re + z.im }
}

#[library]
pub(super) fn scale<T: Number>(z: &Complex<T>, by: T) -> Complex<T> {
    new(z.re * by, z.im * by)
}

#[library]
pub(super) fn unscale<T: Number>(z: &Complex<T>, by: T) -> Complex<T> {
    new(z.re / by, z.im / by)
}

#[library]
pub(super) fn conj<T: Number + Neg<Output = T>>(z: &Complex<T>) -> Complex<T> {
    new(z.re, -z.im)
}

#[library]
pub(super) fn inv<T: Number + Neg<Output = T>>(z: &Complex<T>) -> Complex<T> {
    unscale(&conj(z), norm_sqr(z))
}

/// Multiplies the squares that the exponent's bits choose, from the least.
#[library]
pub(super) fn powu<T: Number>(z: &Complex<T>, exponent: u32) -> Complex<T> {
    let (mut square, mut power) = (*z, from(T::ONE));
    for bit in 0..32 - exponent.leading_zeros() {
        if bit > 0 {
            square = mul(square, square);
        }
        if exponent >> bit & 1 == 1 {
            power = if bit == exponent.trailing_zeros() { square } else { mul(power, square) };
        }
    }
    power
}

#[library]
pub(super) fn powi<T: Number + Neg<Output = T>>(z: &Complex<T>, exponent: i32) -> Complex<T> {
    powu(&if exponent < 0 { inv(z) } else { *z }, exponent.unsigned_abs())
}

#[library]
pub(super) fn neg<T: Number + Neg<Output = T>>(z: Complex<T>) -> Complex<T> {
    new(-z.re, -z.im)
}

#[library]
pub(super) fn add<T: Number>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    new(z.re + w.re, z.im + w.im)
}

#[library]
pub(super) fn sub<T: Number>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    new(z.re - w.re, z.im - w.im)
}

#[library]
pub(super) fn mul<T: Number>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    new(z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re)
}

#[library]
pub(super) fn div<T: Number>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    unscale(&new(z.re * w.re + z.im * w.im, z.im * w.re - z.re * w.im), norm_sqr(&w))
}

#[library]
pub(super) fn add_real<T: Number>(z: Complex<T>, x: T) -> Complex<T> {
    new(z.re + x, z.im)
}

#[library]
pub(super) fn sub_real<T: Number>(z: Complex<T>, x: T) -> Complex<T> {
    new(z.re - x, z.im)
}

#[library]
pub(super) fn mul_real<T: Number>(z: Complex<T>, x: T) -> Complex<T> {
    scale(&z, x)
}

#[library]
pub(super) fn div_real<T: Number>(z: Complex<T>, x: T) -> Complex<T> {
    unscale(&z, x)
}

#[library]
pub(super) fn real_add<T: Number>(x: T, z: Complex<T>) -> Complex<T> {
    add_real(z, x)
}

#[library]
pub(super) fn real_sub<T: Number>(x: T, z: Complex<T>) -> Complex<T> {
    sub(from(x), z)
}

#[library]
pub(super) fn real_mul<T: Number>(x: T, z: Complex<T>) -> Complex<T> {
    scale(&z, x)
}

#[library]
pub(super) fn real_div<T: Number>(x: T, z: Complex<T>) -> Complex<T> {
    let quotient = unscale(&scale(&z, x), norm_sqr(&z));
    new(quotient.re, T::ZERO - quotient.im)
}
