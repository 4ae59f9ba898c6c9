//! The clock that times commands.

use std::sync::LazyLock;
use std::time::Instant;

/// Nanoseconds on the runtime's clock.
pub(crate) type Time = i64;

pub(crate) fn now() -> Time {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed().as_nanos() as Time
}
