//! The functions, each in all its forms.

use usm::prelude::*;
use usm_language::maths::{self, Real};

use crate::reference;
use crate::wide::Wide;

pub(crate) struct Function {
    pub(crate) name: &'static str,
    /// What [`apply`] knows it by.
    pub(crate) number: u32,
    pub(crate) is_binary: bool,
    /// The greatest error that the manual allows, in units in the last place.
    pub(crate) bound: f64,
    /// What the crate `libm` gives. That settles the signs and the special values.
    pub(crate) usual: fn(f64, f64) -> f64,
    pub(crate) precise: fn(Wide, Wide) -> Wide,
}

/// That of `libm` gives a number for some negative arguments.
fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

fn rsqrt(x: f64) -> f64 {
    1.0 / x.sqrt()
}

macro_rules! functions {
    ($($number:literal $name:ident($($argument:ident),*) $bound:literal,
       $usual:path, $precise:expr, $in_kernels:expr;)* |$x:ident, $y:ident|) => {
        #[allow(unused_variables, reason = "most take one argument")]
        pub(crate) const FUNCTIONS: &[Function] = &[$(Function {
            name: stringify!($name),
            number: $number,
            is_binary: [$(stringify!($argument)),*].len() == 2,
            bound: $bound,
            usual: |$x, $y| $usual($($argument),*),
            precise: |$x, $y| $precise($($argument),*),
        }),*];

        /// What a kernel gets.
        #[function]
        pub(crate) fn apply<T: Float>(number: u32, $x: T, $y: T) -> T {
            match number {
                $($number => $in_kernels,)*
                _ => T::NAN,
            }
        }

        /// What the library gives on the host.
        pub(crate) fn of_library<T: Real>(number: u32, $x: T, $y: T) -> T {
            match number {
                $($number => maths::$name($($argument),*),)*
                _ => T::NAN,
            }
        }
    };
}

functions! {
    0 acos(x) 2.0, libm::acos, reference::acos, x.acos();
    1 acosh(x) 2.0, acosh, reference::acosh, x.acosh();
    2 asin(x) 2.0, libm::asin, reference::asin, x.asin();
    3 asinh(x) 2.0, libm::asinh, reference::asinh, x.asinh();
    4 atan(x) 2.0, libm::atan, reference::atan, x.atan();
    5 atan2(x, y) 2.0, libm::atan2, reference::atan2, x.atan2(y);
    6 atanh(x) 2.0, libm::atanh, reference::atanh, x.atanh();
    7 cbrt(x) 2.0, libm::cbrt, reference::cbrt, x.cbrt();
    8 cos(x) 2.0, libm::cos, reference::cos, x.cos();
    9 cosh(x) 2.0, libm::cosh, reference::cosh, x.cosh();
    10 erf(x) 4.0, libm::erf, reference::erf, x.erf();
    11 erfc(x) 4.0, libm::erfc, reference::erfc, x.erfc();
    12 exp(x) 2.0, libm::exp, reference::exp, x.exp();
    13 exp2(x) 2.0, libm::exp2, reference::exp2, x.exp2();
    14 exp_m1(x) 2.0, libm::expm1, reference::exp_m1, x.exp_m1();
    15 hypot(x, y) 2.0, libm::hypot, reference::hypot, x.hypot(y);
    16 ln(x) 2.0, libm::log, reference::ln, x.ln();
    17 ln_1p(x) 2.0, libm::log1p, reference::ln_1p, x.ln_1p();
    18 log10(x) 2.0, libm::log10, reference::log10, x.log10();
    19 log2(x) 2.0, libm::log2, reference::log2, x.log2();
    20 powf(x, y) 4.0, libm::pow, reference::powf, x.powf(y);
    21 remainder(x, y) 0.0, libm::fmod, |x: Wide, y: Wide| Wide::from(x.rounded() % y.rounded()), x % y;
    22 round(x) 0.0, libm::round, |x: Wide| Wide::from(x.rounded().round()), x.round();
    23 rsqrt(x) 2.0, rsqrt, reference::rsqrt, x.rsqrt();
    24 sin(x) 2.0, libm::sin, reference::sin, x.sin();
    25 sinh(x) 2.0, libm::sinh, reference::sinh, x.sinh();
    26 tan(x) 2.0, libm::tan, reference::tan, x.tan();
    27 tanh(x) 2.0, libm::tanh, reference::tanh, x.tanh();
    |x, y|
}
