//! The numbers that vectors and matrices hold.

use usm_runtime::driver::library::Format;

use crate::{Data, Float, Number, Reducible, bf16, f16, function};

/// A type that the matrices of [`gemm`](super::gemm()) can hold: `f32`, `f64`, `f16` or `bf16`. The
/// trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a matrix holds `f32`, `f64`, `f16` or `bf16`, not `{Self}`"
)]
pub trait Element: Data + Stored<Self::Sum> + ProductIn<Self> + ProductIn<Self::Sum> {
    /// The type that products are summed in, which is also that of `alpha` and `beta`. It is `f64`
    /// for `f64`, and `f32` for the other types.
    type Sum: Real;
}

/// Says that a product of matrices of this type can be stored in a matrix of `C`. That holds if `C`
/// is the type itself or its [`Sum`](Element::Sum), so a product of `f16` can be stored as `f32`.
#[diagnostic::on_unimplemented(message = "a product of `{Self}` cannot be stored as `{C}`")]
pub trait ProductIn<C> {}

impl ProductIn<f32> for f16 {}
impl ProductIn<f32> for bf16 {}

/// A type that every function of this module takes: `f32` or `f64`. The trait is sealed.
#[diagnostic::on_unimplemented(message = "this takes `f32` or `f64`, not `{Self}`")]
pub trait Real: Float + Reducible + Element<Sum = Self> {
    /// A power of two, about the cube root of the greatest value.
    #[doc(hidden)]
    const __LARGE: Self;
}

pub(super) use sealed::Stored;

mod sealed {
    use super::*;

    /// A number that is kept in memory as this type, and computed with as an `S`.
    #[function]
    pub trait Stored<S>: Data {
        const FORMAT: Format;

        fn widened(self) -> S;
        fn rounded(sum: S) -> Self;
    }
}

macro_rules! elements {
    ($($ty:ident in $sum:ident: $format:ident, |$narrow:ident| $widened:expr, |$wide:ident| $rounded:expr;)*) => {$(
        impl Element for $ty {
            type Sum = $sum;
        }

        impl ProductIn<$ty> for $ty {}

        #[function]
        impl Stored<$sum> for $ty {
            const FORMAT: Format = Format::$format;

            #[inline]
            fn widened(self) -> $sum {
                let $narrow = self;
                $widened
            }

            #[inline]
            fn rounded($wide: $sum) -> Self {
                $rounded
            }
        }
    )*};
}

elements! {
    f32 in f32: F32, |x| x, |sum| sum;
    f64 in f64: F64, |x| x, |sum| sum;
    f16 in f32: F16, |x| x.to_f32(), |sum| f16::from_f32(sum);
    bf16 in f32: Bf16, |x| f32::from_bits((x.to_bits() as u32) << 16), |sum| bf16::from_f32(sum);
}

impl Real for f32 {
    const __LARGE: Self = Self::from_bits((127 + 43) << 23);
}

impl Real for f64 {
    const __LARGE: Self = Self::from_bits((1023 + 358) << 52);
}

/// `term + beta * old()`. If `beta` is zero, `old` is not called, so a NaN there does not spread.
#[function]
#[inline]
pub(super) fn blend<S: Number>(term: S, beta: S, old: impl FnOnce() -> S) -> S {
    if beta == S::ZERO { term } else { term + beta * old() }
}
