//! Runs kernels on data that lives in ordinary slices, vectors and structs.
//!
//! To *map* host data is to give it a copy on a device for a while. An [`Environment`] keeps those
//! copies, and follows the rules of OpenMP's `map` clause. This example maps two vectors, launches
//! a kernel on their copies, and copies one of them back:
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
//!
//! A *clause* names some data and says which way it is copied: [`to`] the device, back [`from`] it,
//! both ways with [`tofrom`], or not at all with [`alloc`]. [`Environment::region`] maps the
//! clauses for as long as its closure runs. [`Environment::enter`] and [`Environment::exit`] do the
//! same in two steps.
//!
//! Data that has a copy is said to be *present*. Mapping it again only raises a reference count, so
//! a function can map its arguments without knowing whether its caller has. The data is copied back
//! when the last reference ends.
//!
//! A clause takes any [`Mapper`](trait@Mapper), which is a type that can list the ranges of memory
//! that it holds. So a whole tree of vectors moves in a few large copies, and the host waits once.
//! The manual's page `docs/mapping.md` has the rules in full, and sets them beside OpenMP's.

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
///
/// Every field has to be a mapper itself, unless it is marked `#[mapper(skip)]`. Such a field stays
/// on the host.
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
