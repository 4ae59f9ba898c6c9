//! What a device says about its memory.

/// What a device's memory is used for, in bytes. The first three figures count its own memory:
/// device arrays and mirrors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// Owned by arrays and recordings.
    pub live: usize,
    /// Dropped, but still used by commands that have not retired.
    pub pending: usize,
    /// Unused, and kept for the next allocation.
    pub pooled: usize,
    /// The host memory that is held for the device besides.
    pub host: HostMemoryUsage,
}

/// The host memory that is held for one device, in bytes: its host and shared arrays, and the data
/// of uploads and downloads on its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostMemoryUsage {
    /// Owned by arrays and recordings.
    pub live: usize,
    /// Dropped, but still used by commands that have not retired. An upload's data counts here.
    pub pending: usize,
    /// Unused, and kept for the next allocation.
    pub pooled: usize,
    /// How much of those three the driver was asked to pin.
    pub pinned: usize,
}

/// The bytes of one pool, by the states of their blocks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub(crate) live: usize,
    pub(crate) pending: usize,
    pub(crate) pooled: usize,
}

impl Usage {
    pub(crate) fn total(&self) -> usize {
        self.live + self.pending + self.pooled
    }
}

/// Where the blocks of one pool have come from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origins {
    pub(crate) allocated: u64,
    pub(crate) pooled: u64,
    pub(crate) pending: u64,
}
