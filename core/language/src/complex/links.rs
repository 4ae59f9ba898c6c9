//! Leads each operator and method of `Complex` to the twin of its stand-in.

use std::any::TypeId;
use std::ops::Neg;

use num_complex::Complex;
use num_traits::float::FloatCore;
use num_traits::{Num, Signed};
use usm_macros::function;

use super::arithmetic::*;
use super::transcendental::*;
use crate::twin::syntax::Callee;
use crate::twin::{ByPath, ByShared, ByValue, Has, Operator, Probe, Twin, hash, item_of};
use crate::types::{Float, Number};

macro_rules! twin {
    ($function:ident) => {
        // SAFETY: the link goes no further.
        || unsafe { $function::<T>::__usm_twin(&()) }.tree()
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

/// Tells these rows from those of the numbers.
pub struct Row;

/// Each row has the bounds of the stand-in and those of `num-complex`, without which a method of that
/// name would be the user's. A constructor's probes say what `T` is.
macro_rules! functions {
    ($($bounds:tt $probes:ty => $way:ty: $($function:ident)*;)*) => {
        $($(functions!(@ $bounds $probes, $way, $function);)*)*
    };
    (@ [$($bounds:tt)*] $probes:ty, $way:ty, $function:ident) => {
        impl<T: $($bounds)*, K, P> Has<{ hash(stringify!($function)) }, K, $probes, Row> for Complex<T> {
            type Way = $way;

            fn callee() -> Callee {
                Callee::Function(twin!($function))
            }
        }
    };
}

functions! {
    [Number] (Probe<T>, P) => (): new;
    [Number + Num] (Probe<Complex<T>>, P) => (): i;
    [Number + Num] P => ByShared: norm_sqr scale unscale powu;
    [Number + Num + Neg<Output = T>] P => ByShared: conj inv powi;
    [Number + Signed] P => ByShared: l1_norm;
    [Float + num_traits::Float] (Probe<T>, P) => (): from_polar cis;
    [Float + num_traits::Float] P => ByValue:
        norm arg to_polar exp ln sqrt powf powc sin cos sinh cosh;
    [Float + FloatCore] P => ByValue: is_nan is_finite is_infinite;
}

impl<T: Number + Num, P> Has<{ hash("from") }, ByPath, (Probe<T>, P), Row> for Complex<T> {
    type Way = ();

    fn callee() -> Callee {
        Callee::Function(twin!(from))
    }

    fn item() -> Option<TypeId> {
        item_of(<Self as From<T>>::from)
    }
}
