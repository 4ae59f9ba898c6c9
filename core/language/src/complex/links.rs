//! Leads each operator and method of `Complex` to its stand-in.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use num_complex::Complex;
use num_traits::float::FloatCore;
use num_traits::{Num, Signed};
use usm_macros::library;

use super::{arithmetic, transcendental};
use crate::twin::generated::{Operand, Overloaded};
use crate::types::{Float, Number};

/// An operator between complex numbers, and with a real one on either side.
macro_rules! binary {
    ($($trait:ident $assigns:ident $assign:ident: $both:ident, $right:ident, $left:ident;)*) => {$(
        binary!(@ $trait $both, T, Complex<T>, $left);
        binary!(@ $trait $both, Complex<T>, Complex<T>, $both, $assigns $assign);
        binary!(@ $trait $both, Complex<T>, T, $right, $assigns $assign);
    )*};
    (@ $trait:ident $method:ident, $left:ty, $right:ty, $function:ident $(, $assigns:ident $assign:ident)?) => {
        #[library]
        impl<T: Number> $trait<$right> for $left {
            fn $method(self, other: $right) -> Complex<T> {
                arithmetic::$function(self, other)
            }
        }

        $(
            #[library]
            impl<T: Number> $assigns<$right> for $left {
                fn $assign(&mut self, other: $right) {
                    *self = arithmetic::$function(*self, other);
                }
            }
        )?
    };
}

binary! {
    Add AddAssign add_assign: add, add_real, real_add;
    Sub SubAssign sub_assign: sub, sub_real, real_sub;
    Mul MulAssign mul_assign: mul, mul_real, real_mul;
    Div DivAssign div_assign: div, div_real, real_div;
}

#[library]
impl<T: Number + Neg<Output = T>> Neg for Complex<T> {
    fn neg(self) -> Self {
        arithmetic::neg(self)
    }
}

#[library]
impl<T: Number> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        arithmetic::from(re)
    }
}

/// Each row has the bounds of the stand-in and those of `num-complex`, without which a method of that
/// name would be the user's.
macro_rules! functions {
    ($($module:ident [$($bounds:tt)*] { $($name:ident $parameters:tt $arguments:tt -> $result:ty;)* })*) => {$(
        #[library]
        impl<T: $($bounds)*> Complex<T> {$(
            fn $name $parameters -> $result {
                $module::$name $arguments
            }
        )*}
    )*};
}

functions! {
    arithmetic [Number] { new (re: T, im: T) (re, im) -> Self; }
    arithmetic [Number + Num] {
        i () () -> Self;
        norm_sqr (&self) (self) -> T;
        scale (&self, by: T) (self, by) -> Self;
        unscale (&self, by: T) (self, by) -> Self;
        powu (&self, exponent: u32) (self, exponent) -> Self;
    }
    arithmetic [Number + Num + Neg<Output = T>] {
        conj (&self) (self) -> Self;
        inv (&self) (self) -> Self;
        powi (&self, exponent: i32) (self, exponent) -> Self;
    }
    arithmetic [Number + Signed] { l1_norm (&self) (self) -> T; }
    transcendental [Float + num_traits::Float] {
        from_polar (radius: T, angle: T) (radius, angle) -> Self;
        cis (angle: T) (angle) -> Self;
        norm (self) (self) -> T;
        arg (self) (self) -> T;
        to_polar (self) (self) -> (T, T);
        exp (self) (self) -> Self;
        ln (self) (self) -> Self;
        sqrt (self) (self) -> Self;
        powf (self, exponent: T) (self, exponent) -> Self;
        powc (self, exponent: Self) (self, exponent) -> Self;
        sin (self) (self) -> Self;
        cos (self) (self) -> Self;
        sinh (self) (self) -> Self;
        cosh (self) (self) -> Self;
    }
    transcendental [Float + FloatCore] {
        is_nan (self) (self) -> bool;
        is_finite (self) (self) -> bool;
        is_infinite (self) (self) -> bool;
    }
}

impl<T> Operand for Complex<T> {
    type Kind = Overloaded;
}
