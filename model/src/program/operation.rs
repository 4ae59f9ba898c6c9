//! What commands do to elements.

use std::ops::Range;

use crate::kernels::mix;
use crate::set::Id;

/// The lengths of fill patterns, in bytes.
pub(crate) const PATTERN_WIDTHS: [usize; 7] = [1, 2, 3, 4, 8, 12, 20];

/// A range of the elements of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The array.
    pub array: Id,
    /// The first element.
    pub start: usize,
    /// The number of elements.
    pub len: usize,
}

impl Span {
    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.array == other.array
            && self.start.max(other.start) < self.range().end.min(other.range().end)
    }
}

/// How a host task ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It returns.
    Well,
    /// It returns an error.
    Error,
    /// It panics.
    Panic,
}

/// The sort of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// A kernel that updates `to`.
    Bump,
    /// A kernel that only stores to `to`.
    Store,
    /// A kernel that updates `to` from the same element of `from`.
    Blend,
    /// A kernel that only stores to `to`, from anywhere in `from`.
    Gather,
    /// A reduction of `from` into the one element of `to`.
    Sum,
    /// A kernel that updates `to`, and faults in its last work-item.
    Fault,
    /// As `Blend`, through a table of pointers and with declared uses.
    Follow,
    /// A copy.
    Copy,
    /// A fill with a pattern of so many bytes.
    Fill(usize),
    /// An upload.
    Upload,
    /// A prefetch of `from`.
    Prefetch,
    /// A host task that does what `Gather` does, but updates.
    Task(Ending),
}

/// One operation. Its spans do not overlap.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// What it does.
    pub verb: Verb,
    /// What it reads.
    pub from: Option<Span>,
    /// What it writes.
    pub to: Option<Span>,
    /// Makes its results differ from those of others.
    pub salt: u32,
}

/// The bytes of a fill's pattern. Some repeat with a shorter period.
pub(crate) fn pattern(salt: u32, index: usize) -> u8 {
    let index = if salt.is_multiple_of(4) { index % 2 } else { index };
    (mix(index as u32, salt) >> 9) as u8
}

impl Verb {
    pub(crate) fn is_kernel(self) -> bool {
        !(self.overwrites() || matches!(self, Self::Prefetch | Self::Task(_)))
    }

    /// Whether it clears the failure of what it writes.
    pub(crate) fn overwrites(self) -> bool {
        matches!(self, Self::Copy | Self::Fill(_) | Self::Upload)
    }
}

impl Operation {
    /// Each span, with whether it is written.
    pub(crate) fn uses(&self) -> impl Iterator<Item = (Span, bool)> + use<> {
        self.from.map(|span| (span, false)).into_iter().chain(self.to.map(|span| (span, true)))
    }

    /// Whether it fails by its own fault when it runs.
    pub(crate) fn fails(&self) -> bool {
        match self.verb {
            Verb::Fault => self.to.is_some_and(|to| to.len > 0),
            Verb::Task(ending) => ending != Ending::Well,
            _ => false,
        }
    }

    /// Does to plain slices what the operation does to its spans.
    pub(crate) fn evaluate(&self, from: &[u32], to: &mut [u32]) {
        let salt = self.salt;
        let any = |i: usize| if from.is_empty() { 0 } else { from[i * 7 % from.len()] };
        for (i, y) in to.iter_mut().enumerate() {
            *y = match self.verb {
                Verb::Bump | Verb::Fault => mix(*y, salt),
                Verb::Store | Verb::Upload => mix(i as u32, salt),
                Verb::Blend | Verb::Follow => mix(*y, from[i]),
                Verb::Gather => mix(any(i), salt),
                Verb::Task(_) => mix(*y, any(i) ^ salt),
                Verb::Sum => from.iter().map(|x| x >> 8).sum(),
                Verb::Copy => from[i],
                Verb::Fill(width) => {
                    u32::from_ne_bytes(std::array::from_fn(|b| pattern(salt, (4 * i + b) % width)))
                }
                Verb::Prefetch => *y,
            };
        }
    }
}
