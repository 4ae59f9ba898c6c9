//! Wall-clock times, which is what the originals measure.

use std::fmt::Display;
use std::time::{Duration, Instant};

use anyhow::Result;
use usm::Queue;

use crate::say;

/// The time from an idle queue until all that `submit` gives it has ended.
pub fn time<T>(q: &Queue, submit: impl FnOnce() -> usm::Result<T>) -> Result<Duration> {
    q.wait()?;
    let start = Instant::now();
    submit()?;
    q.wait()?;
    Ok(start.elapsed())
}

/// The mean of `repeat` measurements. One more comes first and is left out, as it compiles.
pub fn mean(repeat: usize, mut measure: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    measure()?;
    let total = (0..repeat).map(|_| measure()).sum::<Result<Duration>>()?;
    Ok(total.div_f64(repeat as f64))
}

/// As [`mean`], of rounds that are submitted with no wait in between.
pub fn back_to_back<T>(
    q: &Queue,
    repeat: usize,
    mut submit: impl FnMut() -> usm::Result<T>,
) -> Result<Duration> {
    submit()?;
    let total = time(q, || (0..repeat).try_for_each(|_| submit().map(drop)))?;
    Ok(total.div_f64(repeat as f64))
}

/// Prints a time, always as `LABEL: 1.2345 ms`, so that a script can read it.
pub fn report(label: impl Display, time: Duration) -> Result<()> {
    say(format!("{label}: {:.4} ms", time.as_secs_f64() * 1e3))
}
