//! The pools of one device.

use std::sync::Arc;

use super::{
    DriverAllocator, Holder, HostMemoryUsage, MemoryUsage, OnRelease, Pool, Supply, Usage,
};
use crate::driver::{Info, Sharing, Space};
use crate::support::system;

pub(crate) struct Pools<H: Holder> {
    pub(crate) device: Arc<Pool<H>>,
    /// The driver's host memory, which on a GPU is pinned.
    pub(crate) host: Arc<Pool<H>>,
    /// Ordinary memory, for when the driver can pin no more.
    pub(crate) unpinned: Arc<Pool<H>>,
    /// What the runtime itself needs, in each [`Space`]. No limit or report counts it.
    pub(crate) own: [Arc<Pool<H>>; 2],
}

impl<H: Holder> Pools<H> {
    pub(crate) fn new(allocator: &Arc<DriverAllocator>, on_release: Option<OnRelease<H>>) -> Self {
        let ram = system::physical_memory();
        let of = |space| Pool::new(allocator, Supply::Driver(space), ram, on_release);
        Self {
            device: of(Space::Device),
            host: of(Space::Host),
            unpinned: Pool::new(allocator, Supply::System, ram, on_release),
            own: [Space::Device, Space::Host].map(of),
        }
    }

    /// Those that hold the user's data.
    pub(crate) fn all(&self) -> [&Arc<Pool<H>>; 3] {
        [&self.device, &self.host, &self.unpinned]
    }

    pub(crate) fn usage(&self, info: &Info) -> MemoryUsage {
        let [Usage { live, pending, pooled }, host, unpinned] = self.all().map(|p| p.usage());
        let host = HostMemoryUsage {
            live: host.live + unpinned.live,
            pending: host.pending + unpinned.pending,
            pooled: host.pooled + unpinned.pooled,
            pinned: if info.sharing <= Sharing::Discrete { host.total() } else { 0 },
        };
        MemoryUsage { live, pending, pooled, host }
    }

    /// Whether a thread of the host may be working on memory that the driver frees at exit.
    #[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
    pub(crate) fn are_lent_to_host(&self, info: &Info) -> bool {
        let is_used = |pool: &Pool<H>| pool.usage().live > 0;
        let shares_all = info.sharing > Sharing::Discrete;
        !info.runs_rust && (is_used(&self.host) || shares_all && is_used(&self.device))
    }
}
