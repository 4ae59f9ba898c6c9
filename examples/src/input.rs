//! Sizes from the command line, and data to fill them with.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use fastrand::Rng;
use usm::Device;

/// Parses a number that has to be in `range`.
pub fn within(range: RangeInclusive<u64>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(range)
}

/// Parses a size or a number of repeats: at least one, and within 32 bits.
pub fn count() -> RangedU64ValueParser<usize> {
    within(1..=u32::MAX.into())
}

/// The length of an array of this shape, or an error if the device cannot hold one.
pub fn length<T>(device: &Device, shape: &[usize]) -> Result<usize> {
    let (size, limit) = (size_of::<T>(), device.max_allocation());
    let len = shape.iter().copied().try_fold(1, usize::checked_mul);
    len.filter(|&len| len <= limit / size).with_context(|| {
        format!(
            "an array of {shape:?} elements of {size} bytes is too large: {} allows {limit} bytes",
            device.name()
        )
    })
}

/// `len` values from `draw`, which are the same on each run with this seed.
pub fn random<T>(seed: u64, len: usize, mut draw: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(seed);
    (0..len).map(|_| draw(&mut rng)).collect()
}
