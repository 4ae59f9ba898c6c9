//! The functions of floats, for devices that have none of their own, or less accurate ones.
//!
//! They are kernels' functions, generic over `f32` and `f64`. The compiler's pass `expand_maths` puts
//! one in place of each call. Kernels on the host call `std`, and only tests run these there.
//!
//! Each reduces its argument to a short range, and evaluates a polynomial from `derive.py` on that.
//! All keep to these rules:
//!
//! - Nothing can fault, and an `f32` function uses no `f64`.
//! - An `if` between values that are already computed becomes a selection. Any other is a branch, and
//!   is for rare arguments or for long arms.
//! - A *pair* is a number held as the sum of two floats, of which the second is far smaller.
//! - They rely on a `mul_add` that rounds once, on subnormals, and on correctly rounded `/` and `sqrt`.

mod arcs;
#[rustfmt::skip]
mod coefficients;
mod error_functions;
mod exponentials;
mod fast;
mod hyperbolic;
mod logarithms;
mod powers;
mod primitives;
mod quadrants;
mod remainders;
mod roots;
mod trigonometric;
mod twins;
mod words;

pub use arcs::{acos, asin, atan, atan2};
pub use error_functions::{erf, erfc};
pub use exponentials::{exp, exp_m1, exp2};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use logarithms::{ln, ln_1p, log2, log10};
pub use powers::powf;
pub use primitives::{Estimator, with_estimates};
pub use remainders::{remainder, round};
pub use roots::{cbrt, hypot, rsqrt};
pub use trigonometric::{cos, sin, sin_cos, tan};
pub use twins::{Routine, twin};
pub use words::Real;
