//! Random numbers, for kernels and for the host.
//!
//! An [`Rng`] is made from a seed and the number of a stream, and needs no state from an earlier
//! launch. Give each work-item a stream of its own, or fill an array from one stream.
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
//! Integers and uniform floats are the same on every device. The numbers are not fit for
//! cryptography. See `docs/random.md`.

// Every kernel is generic, so a program compiles only those that it uses.
#![forbid(unsafe_code)]

mod distributions;
mod fill;
mod rng;
mod rounds;

pub use fill::{fill_bits, fill_normal, fill_range, fill_uniform};
pub use rng::Rng;
pub use rounds::philox;
