//! Random numbers, for kernels and for the host.
//!
//! There is one generator, [`Rng`]. It is made from a seed and the number of a *stream*, which is
//! one of the seed's many independent sequences. Making one is cheap and needs no stored state, so
//! there are two ways to use it:
//!
//! - In a kernel, give each work-item a stream of its own, by using its index as the stream's
//!   number.
//! - On the host, fill a whole array from one stream with [`fill_uniform`], [`fill_normal`],
//!   [`fill_range`] or [`fill_bits`].
//!
//! ```
//! use usm::prelude::*;
//! use usm::random::{Rng, fill_uniform};
//!
//! #[kernel]
//! fn jitter(item: Item, seed: u64, x: &mut f32) {
//!     *x += Rng::new(seed, item.id()[0] as u64).uniform::<f32>();
//! }
//!
//! let q = Queue::new(&Device::best()?)?;
//! let mut x = DeviceArray::<f32>::zeroed(&q, 1000)?;
//! fill_uniform(&q, &mut Rng::new(1, 0), &mut x)?;
//! q.launch(1000, jitter(2, &mut x))?;
//! assert!(x.to_vec()?.iter().all(|x| (0.0..2.0).contains(x)));
//! # Ok::<(), usm::Error>(())
//! ```
//!
//! The same seed and stream always give the same numbers, so pass a new seed to each launch that
//! needs fresh ones. Integers and uniform floats are also the same on every device. The numbers are
//! not fit for cryptography.
//!
//! The manual's page `docs/random.md` defines each number exactly.

// Every kernel is generic, so a program compiles only those that it uses.
#![forbid(unsafe_code)]

mod distributions;
mod fill;
mod rng;
mod rounds;

pub use fill::{fill_bits, fill_normal, fill_range, fill_uniform};
pub use rng::Rng;
pub use rounds::philox;
