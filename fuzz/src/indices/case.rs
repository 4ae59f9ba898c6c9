//! One index kernel, and what its parameters are for.

use usm::prelude::*;

use super::device::Views;
use super::launch::Launch;
use super::oracle::Oracle;
use super::store::Make;

/// A random index kernel.
pub struct Case {
    /// What the kernel and its launches are made from.
    pub seed: u64,
    /// The kernel, with its own constants.
    pub source: &'static str,
    pub(super) dimensions: usize,
    /// The shape of a work-group, if the kernel takes an `NdItem`.
    pub(super) group: Option<[usize; 2]>,
    /// Whether it has barriers, and so runs the padding.
    pub(super) waits: bool,
    /// Whether its loops stay short wherever its range starts.
    pub(super) starts_far: bool,
    /// The last is the one for [`Role::Out`].
    pub(super) arrays: &'static [Array],
    pub(super) numbers: &'static [(&'static str, Number)],
    pub(super) oracle: Oracle,
    pub(super) launch: fn(&Case, &Queue, &Launch, &mut Views<'_>) -> usm::Result<Event>,
}

/// A parameter that is an array.
pub(super) struct Array {
    pub(super) name: &'static str,
    pub(super) role: Role,
    pub(super) make: Make,
}

#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "a small set of seeds does not use them all")]
pub(super) enum Role {
    /// A `&[T]` of arbitrary values.
    Read,
    /// The same, with a length that is a count.
    Short,
    Grid,
    /// A `&[T]` of small values.
    Indices,
    /// A `&[T]` of rising values, as the rows of a sparse matrix have.
    Rows,
    Cells,
    Chunks,
    /// A `local(len)`.
    Local,
    /// The result of a `Sum`.
    Total,
    /// Each work-item's hash.
    Out,
}

/// What an integer parameter is for.
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "a small set of seeds does not use them all")]
pub(super) enum Number {
    /// It may bound a loop, so it stays small.
    Count,
    /// It may be anything.
    Offset,
}

impl Role {
    /// For each axis whose extent is fitted to the kernel, the least, and one that should be ample.
    pub(super) fn fitted(self) -> &'static [(usize, [usize; 2])] {
        match self {
            Self::Read | Self::Indices | Self::Rows | Self::Cells => &[(1, [0, 4096])],
            Self::Grid => &[(0, [0, 64]), (1, [0, 64])],
            Self::Chunks => &[(1, [1, 128])],
            Self::Local => &[(1, [1, 1024])],
            Self::Short | Self::Total | Self::Out => &[],
        }
    }

    pub(super) fn holds_indices(self) -> bool {
        matches!(self, Self::Indices | Self::Rows)
    }
}
