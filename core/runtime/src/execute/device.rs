//! A device: a driver, and all that the runtime keeps for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use super::arrays::{Mirrors, meet_limit, pending_in};
use super::assignment::StreamAssignment;
use super::dispatch::Stream;
use super::observer::observer;
use super::postponed::Postponements;
use super::programs::Programs;
use super::retire::Retirement;
use super::{CommandQueue, Event, NodeRef, Pools, Registry, exit};
use crate::driver::interop::Interop;
use crate::driver::{Driver, Info, RawKind};
use crate::memory::{DriverAllocator, MemoryUsage, OnRelease};
use crate::support::sync::Mutex;
use crate::support::{Because, Error, ErrorKind, Result, Throttle, system};

/// One device of one back end.
pub struct Device {
    /// Unique in the process, and never zero.
    pub(crate) id: u64,
    pub(crate) driver: Arc<dyn Driver>,
    pub(crate) allocator: Arc<DriverAllocator>,
    /// What to add to a time on the driver's clock to have the runtime's.
    pub(crate) clock_offset: AtomicI64,
    pub(crate) streams: Box<[Stream]>,
    pub(crate) retirement: Retirement,
    pub(crate) programs: Programs,
    pub(crate) mirrors: Mirrors,
    pub(crate) pools: Pools,
    /// Counts the unfinished commands that are host tasks, or have had to follow one.
    pub(crate) commands_behind_tasks: Arc<Throttle>,
    /// Counts the bytes of host memory that are dropped, and held by such commands.
    pub(crate) dropped_behind_tasks: Arc<Throttle>,
    pub(crate) raw: Registry,
    pub(crate) postponed: Arc<Postponements>,
    pub(crate) counters: Counters,
    queues: Mutex<StreamAssignment<CommandQueue>>,
}

/// What has happened on a device, besides what its pools count.
#[derive(Default)]
pub(crate) struct Counters {
    pub(crate) evictions: AtomicU64,
    pub(crate) migrations: AtomicU64,
    pub(crate) migrated_bytes: AtomicU64,
    pub(crate) fused_kernels: AtomicU64,
    pub(crate) fused_operations: AtomicU64,
    pub(crate) elided_bytes: AtomicU64,
}

impl Device {
    /// Takes charge of a driver. It starts no thread and allocates nothing.
    pub(crate) fn new(driver: Arc<dyn Driver>) -> Arc<Self> {
        static IDS: AtomicU64 = AtomicU64::new(1);
        let (id, info) = (IDS.fetch_add(1, Ordering::Relaxed), driver.info());
        let allocator = DriverAllocator::new(id, &driver);
        let on_release: OnRelease<NodeRef> = |device, bytes, since, holders| {
            observer().inspect(|observer| observer.pending(device, bytes, since, holders));
        };
        let device = Arc::new(Self {
            streams: (0..info.streams()).map(|_| Stream::default()).collect(),
            retirement: Retirement::new(),
            programs: Programs::new(),
            mirrors: Mirrors::new(),
            pools: Pools::new(&allocator, observer().map(|_| on_release)),
            commands_behind_tasks: Throttle::new(200_000),
            dropped_behind_tasks: Throttle::new(256 << 20),
            raw: Registry::new(),
            postponed: Postponements::new(),
            counters: Counters::default(),
            queues: Mutex::new(StreamAssignment::new(info.compute_streams)),
            clock_offset: AtomicI64::new(i64::MIN),
            id,
            allocator,
            driver,
        });
        exit::register(&device);
        device
    }

    /// The properties of the device.
    pub fn info(&self) -> &Info {
        self.driver.info()
    }

    pub(crate) fn name(&self) -> &str {
        &self.info().name
    }

    /// Its back end's [`Interop`].
    pub fn interop(&self) -> Result<&dyn Interop> {
        self.driver.interop().ok_or_else(|| {
            ErrorKind::Unsupported.because(format!(
                "{} has no driver to share kernels, queues or memory with; use a host task",
                self.name()
            ))
        })
    }

    /// The error for a launch that cannot be submitted.
    pub fn refuse_launch(&self, kind: ErrorKind, kernel: &str, problem: &str) -> Error {
        kind.because(format!("cannot launch `{kernel}` on {}: {problem}", self.name()))
    }

    /// Whether it has raw allocations of this kind.
    pub fn offers(&self, kind: RawKind) -> bool {
        self.driver.offers(kind)
    }

    /// What the device's own memory is used for, and the host memory that is held for it.
    pub fn memory(&self) -> MemoryUsage {
        self.postponed.enter_all();
        self.pools.usage(self.info())
    }

    /// Each pending block of the device's own memory: its size, and the commands that hold it.
    pub fn pending_blocks(&self) -> Vec<(usize, Vec<Event>)> {
        self.postponed.enter_all();
        let blocks = pending_in(&self.pools.device).into_iter();
        blocks.map(|(bytes, holders)| (bytes, holders.into_iter().map(Event).collect())).collect()
    }

    /// Bounds the device's own memory, and gets as near to that bound as it can now.
    pub fn set_memory_limit(self: &Arc<Self>, bytes: usize) {
        self.postponed.enter_all();
        self.pools.device.set_limit(bytes);
        meet_limit(self);
    }

    /// Returns all pooled memory to the driver, and waits until it has taken it.
    pub fn trim(&self) {
        self.postponed.enter_all();
        self.pools.all().iter().for_each(|pool| _ = pool.trim());
        system::shrink_heap();
    }

    /// Adds the queue that `make` makes for a compute stream.
    pub(crate) fn add_queue(&self, make: impl FnOnce(usize) -> CommandQueue) -> Arc<CommandQueue> {
        self.queues.lock().add(make)
    }

    /// The unfinished commands of all its queues.
    pub(crate) fn unfinished(&self) -> impl Iterator<Item = NodeRef> {
        let queues = self.queues.lock().living();
        queues.into_iter().flat_map(|queue| queue.unfinished()).map(|(_, node)| node)
    }

    /// Fails if the device is lost.
    pub(crate) fn check(&self) -> Result<()> {
        self.allocator.loss.get().map_or(Ok(()), |cause| Err(cause.clone()))
    }

    /// Gives the device up, keeping the first reason.
    pub(crate) fn lose(&self, reason: &Error) {
        self.allocator.loss.get_or_init(|| {
            let name = self.name();
            ErrorKind::DeviceLost.because(format!("{name} is lost and runs nothing more: {reason}"))
        });
    }
}
