//! What `fast_math` makes of some functions of `f32`, on a device with estimates.

use usm_macros::function;

use super::coefficients::Coefficients;
use super::hyperbolic::tanh_from;
use super::primitives::{
    estimate_cos, estimate_exp2, estimate_log2, estimate_recip, estimate_rsqrt, estimate_sin,
};

macro_rules! functions {
    ($($name:ident($($x:ident),*) = $body:expr;)*) => {$(
        #[function]
        pub(super) fn $name($($x: f32),*) -> f32 {
            $body
        }
    )*};
}

functions! {
    exp(x) = estimate_exp2(x * f32::LOG2_E_A);
    exp2(x) = estimate_exp2(x);
    ln(x) = estimate_log2(x) * <f32 as Coefficients>::LN_2;
    log2(x) = estimate_log2(x);
    log10(x) = estimate_log2(x) * f32::LOG10_2_A;
    powf(x, y) = estimate_exp2(y * estimate_log2(x));
    sin(x) = estimate_sin(x);
    cos(x) = estimate_cos(x);
    tan(x) = estimate_sin(x) * estimate_recip(estimate_cos(x));
    rsqrt(x) = estimate_rsqrt(x);
    tanh(x) = tanh_from(estimate_exp2(x * (2.0 * f32::LOG2_E_A)));
}
