//! What a device says about its memory.

/// How many bytes of memory `usm` holds for one device. `Device::memory` returns it.
///
/// The first three figures count the device's own memory, which holds its device arrays and its
/// copies of shared arrays. They count whole blocks, so each array's size is rounded up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// The bytes that arrays and recordings own.
    pub live: usize,
    /// The bytes of dropped arrays that unfinished commands still use.
    pub pending: usize,
    /// The bytes that nothing uses, and that are kept for later allocations.
    pub pooled: usize,
    /// The same figures for the host memory that is held for the device.
    pub host: HostMemoryUsage,
}

/// How many bytes of host memory `usm` holds for one device. That memory holds the device's host
/// arrays and shared arrays, and the data of uploads and downloads on its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostMemoryUsage {
    /// The bytes that arrays and recordings own.
    pub live: usize,
    /// The bytes of dropped arrays that unfinished commands still use, and the data of unfinished
    /// uploads.
    pub pending: usize,
    /// The bytes that nothing uses, and that are kept for later allocations.
    pub pooled: usize,
    /// How much of `live + pending + pooled` the driver was asked to pin, that is, to lock in place
    /// so that the device can reach it directly.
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
