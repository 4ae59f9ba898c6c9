//! What the launches keep to, so that loops are short. The generator reads this file too.

/// The greatest value of a count, and the greatest length of the array that stands for one.
pub(crate) const MOST_COUNT: usize = 9;

/// Where a range starts at the latest, unless its kernel says that it may start anywhere.
pub(crate) const MOST_START: usize = 8;

/// The greatest extent of a range, in one dimension and in two.
pub(crate) const MOST_SIZE: [usize; 2] = [40, 12];

/// What no id passes in such a range, or in its padding.
#[allow(dead_code, reason = "it is for the generator")]
pub(crate) const MOST_ID: usize = 48;

/// The most rounds of a kernel's innermost loop, in one work-item.
#[allow(dead_code, reason = "it is for the generator")]
pub(crate) const MOST_ROUNDS: usize = 4096;
