//! What stands in for `core` on a device. The host runs `core` itself, and never this.
//!
//! It is ordinary Rust, which the compiler lowers as it does a user's functions. A function without a
//! body is built in. `#[library]` takes these forms:
//!
//! | On | It describes |
//! |---|---|
//! | `impl<T> Option<T> { … }` | inherent methods |
//! | `impl<T: Float> T { … }`, with `alone` | methods of a trait of `usm`, which the user may not have imported |
//! | `impl<T: Integer> T { … }`, with `declared` | inherent methods that the library's own generic code calls too |
//! | `trait Ord { … }`, with its module | the methods of that trait, for every type that has it |
//! | `fn swap(…)`, with its module | that free function |
//! | `fn advance(…)` | a function for the library's own use |
//! | `fn polynomial(…) { … }`, with `built_in` | one that is built in, and has a body for the host |
//! | `impl Add for Wrapping<T> { … }` | that implementation |
//! | `enum Ordering { … }` | the type of that name that is in scope |
//!
//! Each signature has to be the real one, with the same generic parameters in the same order, and on no
//! type that lacks the method: `div_ceil` on an `i32` can only be the user's own.

mod adaptors;
mod arrays;
mod ascii;
mod bfloats;
mod cells;
mod comparisons;
mod conversions;
mod floats;
mod integers;
mod items;
mod iterators;
mod memory;
mod operators;
mod options;
mod primitives;
mod ranges;
mod results;
mod slices;
mod sorting;
mod steps;
mod types;

/// The traits with the siblings of methods. Every dead copy imports them.
pub mod siblings {
    pub use super::adaptors::*;
    pub use super::arrays::*;
    pub use super::ascii::*;
    pub use super::bfloats::*;
    pub use super::cells::*;
    pub use super::comparisons::*;
    pub use super::conversions::*;
    pub use super::floats::*;
    pub use super::integers::*;
    pub use super::items::*;
    pub use super::iterators::*;
    pub use super::options::*;
    pub use super::ranges::*;
    pub use super::results::*;
    pub use super::slices::*;
    pub use super::sorting::*;
    #[cfg(feature = "num-complex")]
    pub use crate::complex::links::*;
    #[cfg(feature = "glam")]
    pub use crate::glam::links::*;
    pub use crate::twin::generated::{Generic as _, Unmarked as _};
    // With these in scope, a rival at their position is ambiguous even where the original has only that.
    pub use crate::types::{Closure as _, Float as _, Int as _, Number as _};
}

/// The same for a call by a trait's path, which may be one that the prelude does not have.
pub mod mirrors {
    pub use super::operators::*;
    pub use super::siblings::*;
}
