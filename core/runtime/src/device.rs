//! A device: a driver, and all that the runtime keeps for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use crate::driver::{Driver, Space};
use crate::graph::NodeRef;
use crate::lane::Lane;
use crate::memory::{Mirrors, Pool, Pools, Registry, Supplier};
use crate::programs::Programs;
use crate::retire::Retirement;
use crate::roster::Roster;
use crate::sync::Mutex;
use crate::throttle::Throttle;
use crate::{Because, Error, ErrorKind, Info, Queue, Result, exit, trace};

/// One device of one back end.
pub struct Device {
    /// Unique in the process, and never zero.
    pub(crate) id: u64,
    pub(crate) driver: Arc<dyn Driver>,
    pub(crate) supplier: Arc<Supplier>,
    /// What to add to a time on the driver's clock to have the runtime's.
    pub(crate) clock_offset: AtomicI64,
    pub(crate) lanes: Box<[Lane]>,
    pub(crate) retirement: Retirement,
    pub(crate) programs: Programs,
    pub(crate) mirrors: Mirrors,
    pub(crate) pools: Pools,
    /// Counts the unfinished commands that are host tasks, or have had to follow one.
    pub(crate) commands_behind_tasks: Arc<Throttle>,
    /// Counts the bytes of host memory that are dropped, and held by such commands.
    pub(crate) dropped_behind_tasks: Arc<Throttle>,
    pub(crate) raw: Registry,
    queues: Mutex<Roster<Queue>>,
}

impl Device {
    /// Takes charge of a driver. It starts no thread and allocates nothing.
    pub fn new(driver: Arc<dyn Driver>) -> Arc<Self> {
        static IDS: AtomicU64 = AtomicU64::new(1);
        let (id, info) = (IDS.fetch_add(1, Ordering::Relaxed), driver.info());
        let supplier = Supplier::new(id, &driver);
        let device = Arc::new(Self {
            lanes: (0..info.lanes()).map(|_| Lane::default()).collect(),
            retirement: Retirement::new(),
            programs: Programs::default(),
            mirrors: Mirrors::new(),
            pools: Pools::new(&supplier),
            commands_behind_tasks: Throttle::new(200_000),
            dropped_behind_tasks: Throttle::new(256 << 20),
            raw: Registry::default(),
            queues: Mutex::new(Roster::new(info.compute_lanes)),
            clock_offset: AtomicI64::new(i64::MIN),
            id,
            supplier,
            driver,
        });
        exit::register(&device);
        if trace::is_on() {
            trace::device(&device);
        }
        device
    }

    /// The properties of the device.
    pub fn info(&self) -> &Info {
        self.driver.info()
    }

    pub(crate) fn name(&self) -> &str {
        &self.info().name
    }

    pub(crate) fn pool(&self, space: Space) -> &Arc<Pool> {
        match space {
            Space::Device => &self.pools.device,
            Space::Host => &self.pools.host,
        }
    }

    /// Adds the queue that `make` makes for a compute lane.
    pub(crate) fn add_queue(&self, make: impl FnOnce(usize) -> Queue) -> Arc<Queue> {
        self.queues.lock().add(make)
    }

    /// The unfinished commands of all its queues.
    pub(crate) fn unfinished(&self) -> impl Iterator<Item = NodeRef> {
        let queues = self.queues.lock().living();
        queues.into_iter().flat_map(|queue| queue.unfinished()).map(|(_, node)| node)
    }

    /// Fails if the device is lost.
    pub(crate) fn check(&self) -> Result<()> {
        self.supplier.loss.get().map_or(Ok(()), |cause| Err(cause.clone()))
    }

    /// Gives the device up, keeping the first reason.
    pub(crate) fn lose(&self, reason: &Error) {
        self.supplier.loss.get_or_init(|| {
            let name = self.name();
            ErrorKind::DeviceLost.because(format!("{name} is lost and runs nothing more: {reason}"))
        });
    }
}
