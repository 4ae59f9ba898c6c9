//! The counts that a device keeps.

use std::sync::atomic::Ordering::Relaxed;

use crate::execute::Device;

/// How often things have happened on a device and to its own memory, since the process began.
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
    /// Launches of a kernel that stood for several operations.
    pub fused_kernels: u64,
    /// The launches, fills and copies that those stood for.
    pub fused_operations: u64,
    /// The bytes of the temporaries that those never stored.
    pub elided_bytes: u64,
}

/// What has happened on a device so far.
pub fn statistics(device: &Device) -> Statistics {
    device.postponed.enter_all();
    let (blocks, counters) = (device.pools.device.origins(), &device.counters);
    Statistics {
        allocations: blocks.allocated,
        reused_pooled: blocks.pooled,
        reused_pending: blocks.pending,
        evictions: counters.evictions.load(Relaxed),
        migrations: counters.migrations.load(Relaxed),
        migrated_bytes: counters.migrated_bytes.load(Relaxed),
        fused_kernels: counters.fused_kernels.load(Relaxed),
        fused_operations: counters.fused_operations.load(Relaxed),
        elided_bytes: counters.elided_bytes.load(Relaxed),
    }
}
