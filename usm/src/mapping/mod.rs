//! Gives ordinary slices and structs a copy on a device, by the rules of OpenMP's `map` clause.
//!
//! An [`Environment`] knows which ranges of host memory are present on its device, and counts the
//! references to each. A [`Mapper`](trait@Mapper) lists the ranges of a structure, so a whole tree
//! moves in a few large copies, with one wait. `docs/mapping.md` sets OpenMP's clauses beside these.
//!
//! ```
//! use usm::mapping::{Environment, to, tofrom};
//! use usm::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &f32, y: &mut f32) {
//!     *y += a * *x;
//! }
//!
//! let q = Queue::new(&Device::best()?)?;
//! let (x, mut y) = (vec![1.0, 2.0], vec![0.5, 0.5]);
//! Environment::new(&q).region((to(&x), tofrom(&mut y)), |env, (x, y)| {
//!     q.launch(2, saxpy(2.0, &env.get(x)?, &mut env.get_mut(y)?))
//! })?;
//! assert_eq!(y, [2.5, 4.5]);
//! # Ok::<(), usm::Error>(())
//! ```

// Why it is sound: the table holds addresses only as numbers. Host memory is read and written by the
// calling thread alone, through a borrow that it was given, and commands use only arrays that they
// own. So an entry that outlives its data can give old values, and nothing worse.

mod arrays;
mod clause;
mod clauses;
mod enter;
mod environment;
mod exit;
mod layout;
mod table;
mod transfer;

pub use arrays::offsets;
pub use clause::{Clause, alloc, from, to, tofrom};
pub use clauses::{Clauses, HostData};
pub use enter::Mapped;
pub use environment::Environment;
pub use exit::Exit;
pub use usm_language::mapper::{Mapper, Ranges, RangesMut};

/// Implements [`Mapper`](trait@Mapper) for a struct or an enum, by listing its fields in order.
/// A field with `#[mapper(skip)]` stays on the host.
///
/// ```
/// use usm::mapping::Mapper;
///
/// #[derive(Mapper)]
/// struct Node {
///     #[mapper(skip)]
///     name: String,
///     weights: Vec<f32>,
///     children: Vec<Node>,
/// }
/// ```
pub use usm_macros::Mapper;
