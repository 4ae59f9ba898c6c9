//! The blocks of one device in one space, and the ledger of their states.
//!
//! A block goes live → pending → pooled → back to the driver. It is pooled only for a few seconds,
//! and only while the pool is small beside what the program has lately used.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

use rustc_hash::FxHashMap;
use slotmap::{DefaultKey, SlotMap};

use super::block::Origin;
use super::usage::Origins;
use super::{Block, DriverAllocator, Holder, Usage, ram};
use crate::driver::{Allocation, Location, RawKind, Request, Space};
use crate::support::clock::Time;
use crate::support::sync::atomic::{AtomicUsize, Ordering};
use crate::support::sync::{Condvar, Mutex, thread};
use crate::support::{Error, Result, clock, exiting, system};

/// A block that has been idle for this long, or at most twice as long, goes back to the driver.
const IDLE_TIME: Duration = Duration::from_secs(3);

/// Fewer idle bytes than this are not worth a thread to watch them.
const NEGLIGIBLE: usize = 1 << 20;

/// A pool in the host's RAM may always keep this much idle, and else twice its recent peak of use.
const IDLE_RAM: usize = 256 << 20;

/// Is told of a block that is pending no more: its device, its bytes, since when, and its holders.
pub(crate) type OnRelease<H> = fn(u64, usize, Time, &[H]);

/// Where a pool's blocks come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Supply {
    Driver(Space),
    /// The process's own allocator.
    System,
}

/// Why a pool has no new block.
pub(crate) enum Shortage {
    /// The block would pass the pool's limit.
    Limit,
    /// The pools that are in the host's RAM have all of it between them.
    Ram,
    Refused(Error),
}

/// A block for a new array, and the unfinished commands that its first write has to follow.
pub(crate) struct Grant<H: Holder> {
    pub(crate) block: Arc<Block<H>>,
    pub(crate) inherited: Vec<H>,
}

/// Room for a block that may never be needed. It is given up when this is dropped.
pub(crate) struct Promise<H: Holder>(Arc<Pool<H>>, usize);

impl<H: Holder> Drop for Promise<H> {
    fn drop(&mut self) {
        self.0.ledger.lock().usage.live -= self.1;
        self.0.give_back(self.1);
    }
}

/// What a block is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// An array, of the queue with this id if it has one.
    Array(Option<u64>),
    /// A mirror. [`Pool::note_installed`] is called once it can be evicted.
    Mirror,
    /// A raw allocation.
    Raw(Request),
}

impl Purpose {
    /// The request, if no ordinary block will do for it.
    fn special(self) -> Option<Request> {
        match self {
            Self::Raw(request) if request.kind != RawKind::Device || request.write_combined => {
                Some(request)
            }
            _ => None,
        }
    }

    fn mirrors(self) -> u64 {
        matches!(self, Self::Mirror).into()
    }
}

/// What becomes of a block that nothing uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Pooled,
    /// As `Pooled`, unless the device is lost: its kernels use raw memory without saying so.
    RawPooled,
    /// Likewise, but it is not fit for reuse.
    RawFreed,
    Leaked,
}

/// The state of a pool as a search for memory begins.
pub(crate) struct Outset {
    pub(crate) usage: Usage,
    mirrors_installed: u64,
    /// What all pools together had of the host's RAM.
    ram: usize,
}

pub(crate) struct Pool<H: Holder> {
    allocator: Arc<DriverAllocator>,
    supply: Supply,
    /// The bytes of the host's RAM, if the blocks are in that.
    ram: Option<usize>,
    /// The bytes that there are.
    capacity: usize,
    /// The most bytes to take from the driver, which is no more than that.
    limit: AtomicUsize,
    on_release: Option<OnRelease<H>>,
    ledger: Mutex<Ledger<H>>,
    freed: Condvar,
}

struct Ledger<H: Holder> {
    usage: Usage,
    origins: Origins,
    /// The part of `usage.pooled` that is on its way back to the driver.
    freeing: usize,
    /// Every block in use, with a record if it is pending.
    blocks: SlotMap<DefaultKey, Option<Pending<H>>>,
    classes: FxHashMap<usize, Class>,
    releases: u64,
    /// The most bytes that have lately been live or pending at once.
    peak: usize,
    /// Whether a thread is watching for blocks that stay idle.
    is_watched: bool,
    mirrors_granted: u64,
    mirrors_installed: u64,
}

impl<H: Holder> Ledger<H> {
    fn idle(&self) -> usize {
        self.usage.pooled - self.freeing
    }

    fn next_to_finish(&self, will_end: impl Fn(&H) -> bool) -> Option<&Vec<H>> {
        let mut holders = self.blocks.values().flatten().map(|pending| &pending.holders);
        holders.find(|nodes| nodes.iter().all(&will_end))
    }
}

struct Pending<H: Holder> {
    block: Weak<Block<H>>,
    bytes: usize,
    /// When it became pending, if that is being watched.
    since: Option<Time>,
    /// When these have retired, nothing uses the block.
    holders: Vec<H>,
}

/// The blocks of one size that a new array may take.
#[derive(Default)]
struct Class {
    /// Pooled blocks, oldest first, each with the count of releases at its own.
    idle: VecDeque<(u64, Allocation)>,
    /// Pending blocks whose uses are all with the driver, each with the queue that they came from.
    reusable: Vec<(u64, DefaultKey)>,
}

impl<H: Holder> Pool<H> {
    pub(crate) fn new(
        allocator: &Arc<DriverAllocator>,
        supply: Supply,
        ram: usize,
        on_release: Option<OnRelease<H>>,
    ) -> Arc<Self> {
        let (info, is_device) = (allocator.driver.info(), supply == Supply::Driver(Space::Device));
        let capacity = if is_device { info.memory } else { ram };
        Arc::new(Self {
            allocator: allocator.clone(),
            supply,
            ram: (info.is_integrated || !is_device).then_some(ram),
            capacity,
            limit: AtomicUsize::new(capacity),
            on_release,
            ledger: Mutex::new(Ledger {
                blocks: SlotMap::new(),
                usage: Usage::default(),
                origins: Origins::default(),
                freeing: 0,
                classes: FxHashMap::default(),
                releases: 0,
                peak: 0,
                is_watched: false,
                mirrors_granted: 0,
                mirrors_installed: 0,
            }),
            freed: Condvar::default(),
        })
    }

    pub(crate) fn supply(&self) -> Supply {
        self.supply
    }

    pub(crate) fn is_in_ram(&self) -> bool {
        self.ram.is_some()
    }

    pub(crate) fn usage(&self) -> Usage {
        self.ledger.lock().usage
    }

    pub(crate) fn origins(&self) -> Origins {
        self.ledger.lock().origins
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit.load(Ordering::Relaxed)
    }

    pub(crate) fn set_limit(&self, bytes: usize) {
        self.limit.store(bytes.min(self.capacity), Ordering::Relaxed);
    }

    pub(crate) fn is_over_limit(&self) -> bool {
        self.usage().total() > self.limit()
    }

    /// The size of each pending block, and its holders.
    pub(crate) fn pending(&self) -> Vec<(usize, Vec<H>)> {
        let describe = |pending: &Pending<H>| (pending.bytes, pending.holders.clone());
        self.ledger.lock().blocks.values().flatten().map(describe).collect()
    }

    /// The most bytes that are left idle, and the most pending bytes that are not waited for.
    pub(crate) fn slack(&self) -> usize {
        self.capacity / 4
    }

    pub(crate) fn outset(&self) -> Outset {
        let Ledger { usage, mirrors_installed, .. } = *self.ledger.lock();
        Outset { usage, mirrors_installed, ram: ram::taken() }
    }

    /// Whether a search may have missed memory, because another thread moved it meanwhile.
    pub(crate) fn has_moved(&self, outset: &Outset, will_end: impl Fn(&H) -> bool) -> bool {
        let ledger = self.ledger.lock();
        ledger.usage.total() < outset.usage.total()
            || self.is_in_ram() && ram::taken() < outset.ram
            || ledger.usage.pooled > 0
            || ledger.mirrors_granted > outset.mirrors_installed
            || ledger.next_to_finish(will_end).is_some()
    }

    pub(crate) fn note_installed(&self) {
        self.ledger.lock().mirrors_installed += 1;
    }

    /// A pooled block of this size, or else a pending one that only the array's queue still uses.
    pub(crate) fn reuse(self: &Arc<Self>, bytes: usize, purpose: Purpose) -> Option<Grant<H>> {
        let ledger = &mut *self.ledger.lock();
        if ledger.usage.total() > self.limit() || purpose.special().is_some() {
            return None;
        }
        let class = ledger.classes.get_mut(&bytes)?;
        let grant = if let Some((_, allocation)) = class.idle.pop_back() {
            ledger.usage.pooled -= bytes;
            ledger.origins.pooled += 1;
            self.grant(ledger, allocation, purpose)
        } else {
            let index = class.reusable.iter().position(
                |(user, _)| matches!(purpose, Purpose::Array(Some(own)) if own == *user),
            )?;
            let record = &mut ledger.blocks[class.reusable.remove(index).1];
            // This fails if the block's last user is just now returning it.
            let block = record.as_ref()?.block.upgrade()?;
            let inherited = record.take().map_or_else(Vec::new, |pending| self.end(pending));
            ledger.usage.pending -= bytes;
            ledger.origins.pending += 1;
            Grant { block, inherited }
        };
        ledger.usage.live += bytes;
        ledger.mirrors_granted += purpose.mirrors();
        Some(grant)
    }

    /// A new block.
    pub(crate) fn grow(
        self: &Arc<Self>,
        bytes: usize,
        purpose: Purpose,
    ) -> Result<Grant<H>, Shortage> {
        let mut ledger = self.ledger.lock();
        if bytes > self.limit().saturating_sub(ledger.usage.total()) {
            return Err(Shortage::Limit);
        } else if self.ram.is_some_and(|capacity| !ram::take(bytes, capacity)) {
            return Err(Shortage::Ram);
        }
        let (mirrors, driver) = (purpose.mirrors(), &self.allocator.driver);
        ledger.usage.live += bytes;
        ledger.mirrors_granted += mirrors;
        drop(ledger);

        let allocation = exiting::guarded(|| match (purpose.special(), self.supply) {
            (Some(request), _) => driver.allocate_raw(Request { bytes, ..request }),
            (None, Supply::Driver(space)) => driver.allocate(space, bytes),
            (None, Supply::System) => ram::allocate(Space::Host, bytes, driver.info().alignment),
        });
        let mut ledger = self.ledger.lock();
        let allocation = allocation.map_err(|error| {
            ledger.usage.live -= bytes;
            ledger.mirrors_granted -= mirrors;
            self.give_back(bytes);
            Shortage::Refused(error)
        })?;
        ledger.origins.allocated += 1;
        Ok(self.grant(&mut ledger, allocation, purpose))
    }

    /// Counts a block as live without taking one, unless that leaves too little room to be sure of it.
    pub(crate) fn promise(self: &Arc<Self>, bytes: usize) -> Option<Promise<H>> {
        let usage = &mut self.ledger.lock().usage;
        let is_sure = bytes <= self.limit().saturating_sub(usage.total())
            && usage.live + usage.pending + bytes <= self.capacity - self.slack()
            && self.ram.is_none_or(|capacity| ram::take(bytes, capacity));
        is_sure.then(|| {
            usage.live += bytes;
            Promise(self.clone(), bytes)
        })
    }

    /// Ends the count of a block in the budget of the host's RAM.
    fn give_back(&self, bytes: usize) {
        if self.is_in_ram() {
            ram::give_back(bytes);
        }
    }

    fn grant(
        self: &Arc<Self>,
        ledger: &mut Ledger<H>,
        allocation: Allocation,
        purpose: Purpose,
    ) -> Grant<H> {
        let fate = match (purpose, purpose.special()) {
            (_, Some(_)) => Fate::RawFreed,
            (Purpose::Raw(_), None) => Fate::RawPooled,
            _ => Fate::Pooled,
        };
        let origin =
            Origin::Pool { pool: self.clone(), key: ledger.blocks.insert(None), allocation, fate };
        let start = Location { space: allocation.space, address: allocation.address };
        Grant { block: Block::new(start, origin), inherited: Vec::new() }
    }

    /// See [`Block::abandon`].
    pub(crate) fn mark_pending(
        &self,
        block: &Arc<Block<H>>,
        key: DefaultKey,
        bytes: usize,
        holders: Vec<H>,
        queue: Option<u64>,
    ) {
        let (ledger, since) = (&mut *self.ledger.lock(), self.on_release.map(|_| clock::now()));
        let record = Pending { block: Arc::downgrade(block), bytes, since, holders };
        if ledger.blocks[key].replace(record).is_none() {
            ledger.usage.live -= bytes;
            ledger.usage.pending += bytes;
        }
        if let Some(queue) = queue {
            ledger.classes.entry(bytes).or_default().reusable.push((queue, key));
        }
    }

    /// Takes a block that nothing uses any more.
    pub(crate) fn take_back(self: &Arc<Self>, key: DefaultKey, allocation: Allocation, fate: Fate) {
        let (ledger, bytes) = (&mut *self.ledger.lock(), allocation.bytes);
        ledger.peak = ledger.peak.max(ledger.usage.live + ledger.usage.pending);
        let class = ledger.classes.entry(bytes).or_default();
        if let Some(pending) = ledger.blocks.remove(key).flatten() {
            self.end(pending);
            ledger.usage.pending -= bytes;
            class.reusable.retain(|(_, reusable)| *reusable != key);
        } else {
            ledger.usage.live -= bytes;
        }
        if fate == Fate::Leaked || fate != Fate::Pooled && self.allocator.loss.get().is_some() {
            return self.give_back(bytes);
        }
        ledger.usage.pooled += bytes;
        if fate == Fate::RawFreed {
            return self.free(ledger, allocation);
        }
        ledger.releases += 1;
        class.idle.push_back((ledger.releases, allocation));
        let room = self.limit().saturating_sub(ledger.usage.live + ledger.usage.pending);
        let useful = if self.is_in_ram() { IDLE_RAM.max(2 * ledger.peak) } else { usize::MAX };
        self.shed(ledger, self.slack().min(room).min(useful), u64::MAX);
        if !ledger.is_watched && ledger.idle() > NEGLIGIBLE {
            let (pool, releases) = (Arc::downgrade(self), ledger.releases);
            ledger.is_watched = thread::spawn("usm-idle", move || Self::watch(&pool, releases));
        }
    }

    /// Now and then frees the blocks that were idle at the last look, until few are left.
    fn watch(pool: &Weak<Self>, mut releases: u64) {
        loop {
            thread::sleep(IDLE_TIME);
            let Some(pool) = pool.upgrade().filter(|_| exiting::check().is_ok()) else { return };
            let mut ledger = pool.ledger.lock();
            let before = ledger.idle();
            pool.shed(&mut ledger, 0, releases);
            releases = ledger.releases;
            let (has_shed, goes_on) = (ledger.idle() < before, ledger.idle() > NEGLIGIBLE);
            ledger.is_watched = goes_on;
            if has_shed {
                ledger.peak = ledger.idle() + ledger.usage.live + ledger.usage.pending;
                drop(pool.freed.wait_while(ledger, |ledger| ledger.freeing > 0));
                system::shrink_heap();
            }
            if !goes_on {
                return;
            }
        }
    }

    /// Notes that a block is pending no more, and returns its holders.
    fn end(&self, pending: Pending<H>) -> Vec<H> {
        if let Some((since, tell)) = pending.since.zip(self.on_release) {
            tell(self.allocator.device, pending.bytes, since, &pending.holders);
        }
        pending.holders
    }

    /// The users of one pending block, if there is one whose users all `will_end`.
    pub(crate) fn next_to_finish(&self, will_end: impl Fn(&H) -> bool) -> Option<Vec<H>> {
        self.ledger.lock().next_to_finish(will_end).cloned()
    }

    /// Returns every pooled block to the driver, and waits. Says whether there was any.
    pub(crate) fn trim(self: &Arc<Self>) -> bool {
        let mut ledger = self.ledger.lock();
        let any = ledger.usage.pooled > 0;
        self.shed(&mut ledger, 0, u64::MAX);
        drop(self.freed.wait_while(ledger, |ledger| ledger.freeing > 0));
        any
    }

    /// Starts to free the oldest idle blocks, up to that of the release `last`, until at most `keep`
    /// bytes are idle.
    fn shed(self: &Arc<Self>, ledger: &mut Ledger<H>, keep: usize, last: u64) {
        while ledger.idle() > keep {
            let stocked = ledger.classes.values_mut().filter(|class| !class.idle.is_empty());
            let oldest = stocked.min_by_key(|class| class.idle[0].0);
            let oldest = oldest.and_then(|class| class.idle.pop_front_if(|(own, _)| *own <= last));
            let Some((_, allocation)) = oldest else { break };
            self.free(ledger, allocation);
        }
    }

    /// Starts to free a block that counts as pooled, as it does until the driver has returned.
    fn free(self: &Arc<Self>, ledger: &mut Ledger<H>, allocation: Allocation) {
        ledger.freeing += allocation.bytes;
        let pool = self.clone();
        self.allocator.free(allocation, self.supply, move || {
            let mut ledger = pool.ledger.lock();
            ledger.freeing -= allocation.bytes;
            ledger.usage.pooled -= allocation.bytes;
            pool.give_back(allocation.bytes);
            pool.freed.notify_all();
        });
    }
}

impl<H: Holder> Drop for Pool<H> {
    fn drop(&mut self) {
        let classes = std::mem::take(&mut self.ledger.get_mut().classes);
        for (_, allocation) in classes.into_values().flat_map(|class| class.idle) {
            self.give_back(allocation.bytes);
            self.allocator.free(allocation, self.supply, || ());
        }
    }
}
