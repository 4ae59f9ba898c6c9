//! Measures errors, in units in the last place of the true value.

use usm::prelude::*;
use usm_language::maths::Real;

use crate::functions::{FUNCTIONS, Function};
use crate::samples::samples;
use crate::wide::Wide;

/// The error of one result. It is infinite for a wrong sign or a wrong special value.
fn error<T: Real>(function: &Function, arguments: [T; 2], got: T) -> f64 {
    let ([x, y], got) = (arguments.map(f64::cast), f64::cast(got));
    let usual = (function.usual)(x, y);
    if usual.is_nan() || got.is_nan() {
        return if usual.is_nan() == got.is_nan() { 0.0 } else { f64::INFINITY };
    }
    let is_ordinary = |x: f64| x.is_finite() && x != 0.0;
    let are_ordinary = is_ordinary(x) && (is_ordinary(y) || !function.is_binary);
    let is_exact = !is_ordinary(usual) && x.abs() == 1.0
        || !are_ordinary && (!is_ordinary(usual) || usual.fract() == 0.0 && usual.abs() <= 2.0);
    if usual.is_sign_negative() != got.is_sign_negative() || is_exact && got != usual {
        return f64::INFINITY;
    }
    let needs_more = !T::IS_SINGLE && are_ordinary && is_ordinary(usual);
    let truth = if needs_more { (function.precise)(x.into(), y.into()) } else { usual.into() };
    // Infinity counts as the float after the greatest.
    let infinity = Wide::from(usual.signum()).shifted(T::BIAS + 1);
    let [truth, got] = [truth, got.into()].map(|x| if x.order() > T::BIAS { infinity } else { x });
    let unit = truth.order().clamp(1 - T::BIAS, T::BIAS) + 1 - T::DIGITS;
    (got - truth).shifted(-unit).rounded().abs()
}

/// The worst error of each function that has been measured.
#[derive(Default)]
pub(crate) struct Table {
    text: String,
    too_far: Vec<&'static str>,
}

impl Table {
    pub(crate) fn add(&mut self, function: &Function, error: f64, bound: f64, at: &str) {
        self.text += &format!("{:>10} {error:6.3} of {bound:.1}, at {at}\n", function.name);
        self.too_far.extend((error > bound).then_some(function.name));
    }

    #[track_caller]
    pub(crate) fn check(self, title: &str) {
        println!("{title}:\n{}", self.text);
        assert!(self.too_far.is_empty(), "{:?} are too far off", self.too_far);
    }
}

/// Checks what `compute` gives for each function's samples.
#[track_caller]
pub(crate) fn check_samples<T: Real>(
    title: &str,
    bound: impl Fn(&Function) -> f64,
    compute: impl Fn(&Function, &[[T; 2]]) -> Vec<T>,
) {
    let mut table = Table::default();
    for function in FUNCTIONS {
        let samples = samples(function);
        let results = samples.iter().zip(compute(function, &samples));
        let errors = results.map(|(at, got)| (error(function, *at, got), at, got));
        let (error, at, got) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let at = format!("{:?}, which gives {got:?}", &at[..=usize::from(function.is_binary)]);
        table.add(function, error, bound(function), &at);
    }
    table.check(&format!("{}, {title}", std::any::type_name::<T>()));
}
