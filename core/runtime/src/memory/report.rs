//! What a device says about its memory.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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
pub(super) struct Usage {
    pub(super) live: usize,
    pub(super) pending: usize,
    pub(super) pooled: usize,
}

impl Usage {
    pub(super) fn total(&self) -> usize {
        self.live + self.pending + self.pooled
    }
}

/// How often things have happened to a device's own memory, since the process began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Blocks that came from the driver.
    pub allocations: u64,
    /// Blocks that came from the pool.
    pub reused_pooled: u64,
    /// Blocks that were taken over while still pending.
    pub reused_pending: u64,
    /// Mirrors that made way for something else.
    pub evictions: u64,
    /// Transfers of stale ranges, to or from a mirror.
    pub migrations: u64,
    /// The bytes in those.
    pub migrated_bytes: u64,
}

/// The part of [`Statistics`] that is not a pool's.
#[derive(Default)]
pub(super) struct Traffic {
    evictions: AtomicU64,
    migrations: AtomicU64,
    migrated_bytes: AtomicU64,
}

impl Traffic {
    pub(super) fn note_eviction(&self) {
        self.evictions.fetch_add(1, Relaxed);
    }

    pub(super) fn note_migration(&self, bytes: usize) {
        self.migrations.fetch_add(1, Relaxed);
        self.migrated_bytes.fetch_add(bytes as u64, Relaxed);
    }

    pub(super) fn beside(&self, pool: Statistics) -> Statistics {
        Statistics {
            evictions: self.evictions.load(Relaxed),
            migrations: self.migrations.load(Relaxed),
            migrated_bytes: self.migrated_bytes.load(Relaxed),
            ..pool
        }
    }
}
