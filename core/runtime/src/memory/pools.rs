//! The pools of one device, and what the user can ask of them.

use std::sync::Arc;

use super::pool::Supply;
use super::report::Usage;
use super::{HostMemoryUsage, MemoryUsage, Pool, Statistics, Supplier};
use crate::driver::Space;
use crate::{Device, Event, Sharing, system};

pub(crate) struct Pools {
    pub(crate) device: Arc<Pool>,
    /// The driver's host memory, which on a GPU is pinned.
    pub(crate) host: Arc<Pool>,
    /// Ordinary memory, for when the driver can pin no more.
    pub(super) unpinned: Arc<Pool>,
    /// What the runtime itself needs, in each [`Space`]. No limit or report counts it.
    pub(crate) own: [Arc<Pool>; 2],
}

impl Pools {
    pub(crate) fn new(supplier: &Arc<Supplier>) -> Self {
        let ram = system::physical_memory();
        let of = |space| Pool::new(supplier, Supply::Driver(space), ram);
        Self {
            device: of(Space::Device),
            host: of(Space::Host),
            unpinned: Pool::new(supplier, Supply::System, ram),
            own: [Space::Device, Space::Host].map(of),
        }
    }

    /// Those that hold the user's data.
    pub(super) fn all(&self) -> [&Arc<Pool>; 3] {
        [&self.device, &self.host, &self.unpinned]
    }
}

impl Device {
    /// What the device's own memory is used for, and the host memory that is held for it.
    pub fn memory(&self) -> MemoryUsage {
        let [Usage { live, pending, pooled }, host, unpinned] = self.pools.all().map(|p| p.usage());
        let host = HostMemoryUsage {
            live: host.live + unpinned.live,
            pending: host.pending + unpinned.pending,
            pooled: host.pooled + unpinned.pooled,
            pinned: if self.info().sharing <= Sharing::Discrete { host.total() } else { 0 },
        };
        MemoryUsage { live, pending, pooled, host }
    }

    /// What has happened to the device's own memory.
    pub fn statistics(&self) -> Statistics {
        self.mirrors.traffic.beside(self.pools.device.statistics())
    }

    /// Each pending block of the device's own memory: its size, and the commands that hold it.
    pub fn pending_blocks(&self) -> Vec<(usize, Vec<Event>)> {
        let blocks = self.pools.device.pending().into_iter();
        blocks.map(|(bytes, holders)| (bytes, holders.into_iter().map(Event).collect())).collect()
    }

    /// Returns all pooled memory to the driver, and waits until it has taken it.
    pub fn trim(&self) {
        self.pools.all().iter().for_each(|pool| _ = pool.trim());
        system::shrink_heap();
    }

    /// Whether a thread of the host may be working on memory that the driver frees at exit.
    #[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
    pub(crate) fn lends_memory_to_host(&self) -> bool {
        let (info, Pools { device, host, .. }) = (self.info(), &self.pools);
        let is_used = |pool: &Pool| pool.usage().live > 0;
        !info.runs_rust && (is_used(host) || info.sharing > Sharing::Discrete && is_used(device))
    }
}
