//! Leads each operator and method of `Complex` to the twin of its stand-in.

use std::ops::Neg;

use num_complex::Complex;
use usm_macros::function;

use super::arithmetic::*;
use super::transcendental::*;
use crate::language::{Float, Number};
use crate::twin::syntax::Callee;
use crate::twin::{Intrinsic, Operator, Resolve, Twin, hash};

macro_rules! twin {
    ($function:ident) => {
        || $function::<T>::__usm_twin($function::<T>)()
    };
}

macro_rules! operator {
    ($trait:expr, [$($bounds:tt)*] $left:ty, $right:ty, $function:ident) => {
        // SAFETY: the stand-in has the operator's signature, and computes what it does.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: $($bounds)*> Operator<{ hash($trait) }, $right> for $left {
            const TWIN: Option<Twin> = Some(twin!($function));
        }
    };
}

/// An operator between complex numbers, and with a real one on either side.
macro_rules! binary {
    ($($trait:literal: $both:ident, $right:ident, $left:ident;)*) => {$(
        operator!($trait, [Number] T, Complex<T>, $left);
        binary!(@ $trait, Complex<T>, $both);
        binary!(@ $trait, T, $right);
    )*};
    (@ $trait:literal, $right:ty, $function:ident) => {
        const _: () = {
            #[function]
            fn assign<T: Number>(z: &mut Complex<T>, other: $right) {
                *z = $function(*z, other);
            }

            operator!($trait, [Number] Complex<T>, $right, $function);
            operator!(concat!($trait, "Assign"), [Number] Complex<T>, $right, assign);
        };
    };
}

binary! {
    "Add": add, add_real, real_add;
    "Sub": sub, sub_real, real_sub;
    "Mul": mul, mul_real, real_mul;
    "Div": div, div_real, real_div;
}

operator!("Neg", [Number + Neg<Output = T>] Complex<T>, (), neg);
operator!("PartialEq", [Number] Complex<T>, Complex<T>, eq);

/// In a call such as `Complex::new(a, b)`, only the function that is called says what `T` is.
pub trait Gives<T, Parameters> {}

impl<T, F: Fn() -> Complex<T>> Gives<T, [(); 0]> for F {}
impl<T, F: Fn(T) -> Complex<T>> Gives<T, [(); 1]> for F {}
impl<T, F: Fn(T, T) -> Complex<T>> Gives<T, [(); 2]> for F {}

macro_rules! functions {
    ($bounds:tt $($function:ident $(($parameters:literal))?)*) => {
        $(functions!(@ $bounds $function $($parameters)?);)*
    };
    (@ [$($bounds:tt)*] $function:ident $($parameters:literal)?) => {
        #[diagnostic::do_not_recommend]
        impl<T: $($bounds)*, Called $(: Gives<T, [(); $parameters]>)?> Resolve<Called>
            for Intrinsic<Complex<T>, { hash(stringify!($function)) }>
        {
            fn callee(_: Option<&'static str>) -> Callee {
                Callee::Function(twin!($function), None)
            }
        }
    };
}

functions!([Number] new(2) from(1) i(0) norm_sqr scale unscale powu);
functions!([Number + Neg<Output = T>] conj inv powi l1_norm);
functions!([Float] from_polar(2) cis(1) norm arg to_polar exp ln sqrt powf powc);
functions!([Float] sin cos sinh cosh is_nan is_finite is_infinite);
