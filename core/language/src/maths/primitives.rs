//! What the compiler builds in for this library. The bodies are for tests on the host.

use std::cell::Cell;

use usm_ir::Estimate;
use usm_macros::{function, library};

use super::Real;
use crate::types::Number;

/// Stands in for a GPU's instructions. It is told whether the type is `f32`, and its result is rounded to that.
pub type Estimator = fn(Estimate, bool, f64) -> f64;

thread_local!(static ESTIMATOR: Cell<Option<Estimator>> = const { Cell::new(None) });

/// Has the library compute as it does on a device with these estimates, or with none, during `run`.
pub fn with_estimates<R>(estimator: Option<Estimator>, run: impl FnOnce() -> R) -> R {
    let outer = ESTIMATOR.replace(estimator);
    let result = run();
    ESTIMATOR.set(outer);
    result
}

/// Whether the device has estimates. It is a constant, so only one arm of a branch on it is lowered.
#[library(built_in)]
pub(super) fn has_estimates() -> bool {
    ESTIMATOR.get().is_some()
}

/// Whether all estimates are there for this type.
#[function]
pub(super) fn is_estimated<T: Real>() -> bool {
    T::IS_SINGLE & has_estimates()
}

macro_rules! estimates {
    ($($name:ident $estimate:ident),*) => {$(
        /// Only a device that [has estimates](has_estimates) may come to this.
        #[library(built_in)]
        pub(super) fn $name<T: Real>(x: T) -> T {
            let estimator = ESTIMATOR.get().expect("the caller has asked `has_estimates`");
            let flushed = |x: T| if x.abs() < T::LEAST_NORMAL { T::ZERO.copysign(x) } else { x };
            flushed(T::cast(estimator(Estimate::$estimate, T::IS_SINGLE, f64::cast(flushed(x)))))
        }
    )*};
}

estimates! {
    estimate_exp2 Exp2, estimate_log2 Log2, estimate_sin Sin, estimate_cos Cos,
    estimate_recip Recip, estimate_rsqrt Rsqrt
}

/// Horner's rule. The coefficients are a constant, lowest first, and are rounded to `T`.
#[library(built_in)]
pub(super) fn polynomial<T: Real>(x: T, coefficients: &[f64]) -> T {
    let from_the_highest = coefficients.iter().rev().map(|&each| T::cast(each));
    from_the_highest.reduce(|sum, next| sum.mul_add(x, next)).unwrap_or(T::ZERO)
}

/// The element of a table at a position that it has, with no check.
#[library(built_in)]
pub(super) fn table_entry(table: &[u64], position: usize) -> u64 {
    table[position]
}
