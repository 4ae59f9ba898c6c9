//! What every layer may use, and what knows nothing of devices: errors, locks, threads and the like.

pub(crate) mod clock;
pub mod deferred;
pub(crate) mod error;
pub(crate) mod exiting;
mod forever;
pub(crate) mod log;
mod panics;
mod range_map;
pub mod sync;
pub mod system;
mod throttle;
mod workers;

pub use error::{Because, Error, ErrorKind, Result};
pub(crate) use forever::keep_for_ever;
pub(crate) use panics::catching;
pub use panics::panic_message;
pub(crate) use range_map::RangeMap;
pub(crate) use throttle::{Load, Throttle};
pub(crate) use workers::Workers;
