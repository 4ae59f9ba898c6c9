//! Leads the compiler from an operation to the function that stands for it.

use usm_ir::{Math, Scalar};

use super::{Real, fast};
use crate::twin::generated::{Link, boxed};
use crate::twin::{Function, infer};

/// What is to be computed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Routine {
    /// That function, to the library's accuracy.
    Accurate(Math),
    /// That function of `F32` from the bare estimates, if it has such a form.
    Fast(Math),
    /// The sine and the cosine of one angle.
    SinCos,
}

macro_rules! twin {
    ($function:ty, $($x:ident),*) => {{
        $(let $x = infer();)*
        Link::twin(|| <$function>::__usm_link(boxed(), ($($x,)*), infer()))
    }};
}

/// The function for `F32` or `F64`, unless every device has an instruction for it.
pub fn twin(routine: Routine, ty: Scalar) -> Option<Function> {
    match (routine, ty) {
        (Routine::Fast(math), Scalar::F32) => fast(math).or_else(|| accurate::<f32>(math)),
        (Routine::Accurate(math), Scalar::F32) => accurate::<f32>(math),
        (Routine::Accurate(math), Scalar::F64) => accurate::<f64>(math),
        (Routine::SinCos, Scalar::F32) => twin!(super::sin_cos<f32>, x),
        (Routine::SinCos, Scalar::F64) => twin!(super::sin_cos<f64>, x),
        _ => None,
    }
}

fn accurate<T: Real>(math: Math) -> Option<Function> {
    macro_rules! table {
        ($($math:ident $name:ident($($x:ident),*)),*) => {
            match math {
                $(Math::$math => twin!(super::$name<T>, $($x),*),)*
                _ => None,
            }
        };
    }
    table! {
        Acos acos(x), Acosh acosh(x), Asin asin(x), Asinh asinh(x), Atan atan(x), Atan2 atan2(y, x),
        Atanh atanh(x), Cbrt cbrt(x), Cos cos(x), Cosh cosh(x), Erf erf(x), Erfc erfc(x), Exp exp(x),
        Exp2 exp2(x), Expm1 exp_m1(x), Fmod remainder(x, y), Hypot hypot(x, y), Log ln(x),
        Log10 log10(x), Log1p ln_1p(x), Log2 log2(x), Pow powf(x, y), Round round(x), Rsqrt rsqrt(x),
        Sin sin(x), Sinh sinh(x), Tan tan(x), Tanh tanh(x)
    }
}

fn fast(math: Math) -> Option<Function> {
    macro_rules! table {
        ($($math:ident $name:ident($($x:ident),*)),*) => {
            match math {
                $(Math::$math => twin!(fast::$name, $($x),*),)*
                _ => None,
            }
        };
    }
    table! {
        Cos cos(x), Exp exp(x), Exp2 exp2(x), Log ln(x), Log10 log10(x), Log2 log2(x), Pow powf(x, y),
        Rsqrt rsqrt(x), Sin sin(x), Tan tan(x), Tanh tanh(x)
    }
}
