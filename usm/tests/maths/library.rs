//! The library on the host, where a model stands in for a GPU's estimates.

use usm_ir::Estimate;
use usm_language::maths::{self, Real, with_estimates};

use crate::errors::check_samples;
use crate::functions::{Function, of_library};

/// An estimate with an error anywhere up to what NVIDIA documents, unless it is a power of two.
fn noisy(estimate: Estimate, is_single: bool, x: f64) -> f64 {
    let upper_half = |x: f64| f64::from_bits(x.to_bits() >> 32 << 32);
    let x = if is_single { x } else { upper_half(x) };
    let noise =
        (x.to_bits() >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) as i64 as f64 / 2f64.powi(63);
    let exact = match estimate {
        Estimate::Exp2 => x.exp2(),
        Estimate::Log2 => x.log2(),
        Estimate::Recip => x.recip(),
        Estimate::Rsqrt => x.sqrt().recip(),
        Estimate::Sin | Estimate::Cos => unreachable!("only `fast_math` has these"),
    };
    // Rounding adds half a unit, or more to an estimate that has passed a power of two.
    let unit = f64::from_bits(exact.to_bits() & 0x7ff << 52) * f64::from(f32::EPSILON);
    match estimate {
        _ if exact.to_bits() << 12 == 0 || exact.is_nan() => exact,
        _ if !is_single => upper_half(exact),
        Estimate::Exp2 => (exact + noise * 1.5 * unit).min(unit * 2f64.powi(24)),
        Estimate::Log2 => exact + noise * (4.0 * unit).max(2f64.powi(-22)),
        Estimate::Recip => exact + noise * 0.5 * unit,
        _ => exact + noise * (exact * 2f64.powf(-22.9) - 0.5 * unit),
    }
}

fn results<T: Real>(function: &Function, samples: &[[T; 2]]) -> Vec<T> {
    samples.iter().map(|&[x, y]| of_library(function.number, x, y)).collect()
}

#[test]
fn without_estimates_each_function_is_within_its_bound() {
    check_samples::<f32>("without estimates", |function| function.bound, results);
    check_samples::<f64>("without estimates", |function| function.bound, results);
}

#[test]
fn with_estimates_each_function_is_within_its_bound() {
    // These are little more than an estimate, so they meet their bound only if the hardware is
    // better than it promises. The sweep on a GPU shows that.
    let bound = |function: &Function| match function.name {
        "exp" | "exp2" => 3.5,
        "rsqrt" => 2.15,
        _ => function.bound,
    };
    with_estimates(Some(noisy), || {
        check_samples::<f32>("with estimates", bound, results);
        check_samples::<f64>("with estimates", |function| function.bound, results);
    });
}

#[test]
fn whole_powers_roots_and_logarithms_are_exact() {
    fn check<T: Real>() {
        let number = |n: i32| T::cast(n);
        for n in -120..=120 {
            let power = T::TWO.powi(n);
            assert_eq!([maths::exp2(number(n)), maths::powf(T::TWO, number(n))], [power; 2]);
            assert_eq!(maths::log2(power), number(n));
            assert_eq!(maths::cbrt(number(n.pow(3))), number(n));
            assert_eq!(maths::hypot(number(3 * n), number(4 * n)), number(5 * n.abs()));
        }
        (0..10).for_each(|n| assert_eq!(maths::log10(number(10i32.pow(n))), T::cast(n)));
    }
    for estimator in [None, Some(noisy as _)] {
        with_estimates(estimator, check::<f32>);
        with_estimates(estimator, check::<f64>);
    }
}
