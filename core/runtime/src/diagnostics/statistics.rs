//! The counts that a device keeps.

use std::sync::atomic::Ordering::Relaxed;

use crate::execute::Device;

/// Counts of what has happened on one device since the process began. `Device::statistics` returns
/// them.
///
/// The first three count *blocks* of the device's own memory. A block holds one device array, or
/// one *mirror*, which is the device's copy of a shared array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// How many blocks were allocated by the driver.
    pub allocations: u64,
    /// How many blocks were reused after nothing used them any more.
    pub reused_pooled: u64,
    /// How many blocks were reused while commands on their previous array were still running.
    pub reused_pending: u64,
    /// How many mirrors were given up to make room for something else.
    pub evictions: u64,
    /// How many transfers moved out-of-date ranges to or from a mirror.
    pub migrations: u64,
    /// How many bytes those transfers moved.
    pub migrated_bytes: u64,
    /// How many times one fused kernel was launched in place of several operations.
    pub fused_kernels: u64,
    /// How many launches, fills and copies those fused kernels replaced.
    pub fused_operations: u64,
    /// How many bytes of temporary arrays those fused kernels did not have to store.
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
