//! The blocks of one device in one space, and the ledger of their states.
//!
//! A block goes live → pending → pooled → back to the driver. Arrays and commands share it, and
//! it is pooled when the last of them lets go; so no path releases it under a command.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};

use slotmap::{DefaultKey, SlotMap};

use super::{Blanket, MemoryUsage, Statistics};
use crate::driver::{Allocation, Driver, Location, Space};
use crate::graph::{NodeRef, Phase, names};
use crate::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use crate::sync::{Condvar, Mutex};
use crate::trace::{self, Time};
use crate::workers::Workers;
use crate::{Result, exit};

/// What the pools of one device share.
pub(crate) struct Supplier {
    device: u64,
    driver: Arc<dyn Driver>,
    pub(crate) blanket: Blanket,
    /// A driver's free can wait for unrelated work, so it has a thread of its own.
    freer: Workers,
}

impl Supplier {
    pub(crate) fn new(device: u64, driver: &Arc<dyn Driver>) -> Arc<Self> {
        let (blanket, freer) = (Blanket::default(), Workers::new("usm-free", 1));
        Arc::new(Self { device, driver: driver.clone(), blanket, freer })
    }

    /// Starts to free an idle allocation, and calls `then` when the driver has returned.
    fn free(self: &Arc<Self>, allocation: Allocation, then: impl FnOnce() + Send + 'static) {
        let this = self.clone();
        self.freer.run(move || {
            // SAFETY: no block, and hence no array or command, refers to an idle allocation.
            let free = || exit::guarded(|| unsafe { this.driver.free(allocation) });
            if let Some(Err(error)) = this.blanket.lifted(free) {
                tracing::warn!("{} bytes were not freed: {error}", allocation.bytes);
            }
            then();
        });
    }
}

/// One allocation of a driver, in use.
pub(crate) struct Block {
    pool: Arc<Pool>,
    allocation: Allocation,
    key: DefaultKey,
    leaked: AtomicBool,
    /// In debug builds: each lane's count of completed commands, and its last use of this block.
    last_uses: Mutex<Vec<(Arc<AtomicU64>, u64)>>,
}

/// A block for a new array, and the unfinished commands that its first write has to follow.
pub(crate) struct Grant {
    pub(crate) block: Arc<Block>,
    pub(crate) inherited: Vec<NodeRef>,
}

/// What a block is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// An array, of the queue with this id if it has one.
    Array(Option<u64>),
    /// A mirror. [`Pool::note_installed`] is called once it can be evicted.
    Mirror,
}

/// The state of a pool as a search for memory begins.
pub(super) struct Outset {
    pub(super) usage: MemoryUsage,
    mirrors_installed: u64,
}

pub(crate) struct Pool {
    supplier: Arc<Supplier>,
    space: Space,
    /// The bytes that there are.
    capacity: usize,
    /// The most bytes to take from the driver, which is no more than that.
    limit: AtomicUsize,
    ledger: Mutex<Ledger>,
    freed: Condvar,
}

#[derive(Default)]
struct Ledger {
    usage: MemoryUsage,
    statistics: Statistics,
    /// The part of `usage.pooled` that is on its way back to the driver.
    freeing: usize,
    /// Every block in use, with a record if it is pending.
    blocks: SlotMap<DefaultKey, Option<Pending>>,
    classes: HashMap<usize, Class>,
    releases: u64,
    mirrors_granted: u64,
    mirrors_installed: u64,
}

impl Ledger {
    fn next_to_finish(&self, phase: Phase) -> Option<&Vec<NodeRef>> {
        let mut holders = self.blocks.values().flatten().map(|pending| &pending.holders);
        holders.find(|nodes| nodes.iter().all(|node| node.phase() >= phase))
    }
}

struct Pending {
    block: Weak<Block>,
    bytes: usize,
    /// When it became pending, if that is being traced.
    since: Option<Time>,
    /// When these have retired, nothing uses the block.
    holders: Vec<NodeRef>,
}

/// The blocks of one size that a new array may take.
#[derive(Default)]
struct Class {
    /// Pooled blocks, oldest first, each with the count of releases at its own.
    idle: VecDeque<(u64, Allocation)>,
    /// Pending blocks whose uses are all with the driver, each with the queue that they came from.
    reusable: Vec<(u64, DefaultKey)>,
}

impl Pool {
    pub(crate) fn new(supplier: &Arc<Supplier>, space: Space, capacity: usize) -> Arc<Self> {
        Arc::new(Self {
            supplier: supplier.clone(),
            space,
            capacity,
            limit: AtomicUsize::new(capacity),
            ledger: Mutex::default(),
            freed: Condvar::default(),
        })
    }

    pub(crate) fn usage(&self) -> MemoryUsage {
        self.ledger.lock().usage
    }

    pub(super) fn statistics(&self) -> Statistics {
        self.ledger.lock().statistics
    }

    pub(super) fn limit(&self) -> usize {
        self.limit.load(Ordering::Relaxed)
    }

    pub(super) fn set_limit(&self, bytes: usize) {
        self.limit.store(bytes.min(self.capacity), Ordering::Relaxed);
    }

    pub(super) fn is_over_limit(&self) -> bool {
        self.usage().total() > self.limit()
    }

    /// The size of each pending block, and those of its holders that have not retired.
    pub(super) fn pending(&self) -> Vec<(usize, Vec<NodeRef>)> {
        let unfinished = |node: &&NodeRef| node.phase() < Phase::Retired;
        let describe =
            |p: &Pending| (p.bytes, p.holders.iter().filter(unfinished).cloned().collect());
        self.ledger.lock().blocks.values().flatten().map(describe).collect()
    }

    /// The most bytes that are left idle, and the most pending bytes that are not waited for.
    pub(super) fn slack(&self) -> usize {
        self.capacity / 4
    }

    pub(super) fn outset(&self) -> Outset {
        let ledger = self.ledger.lock();
        Outset { usage: ledger.usage, mirrors_installed: ledger.mirrors_installed }
    }

    /// Whether a search may have missed memory, because another thread moved it meanwhile.
    pub(super) fn has_moved(&self, outset: &Outset, wait_from: Phase) -> bool {
        let ledger = self.ledger.lock();
        ledger.usage.total() < outset.usage.total()
            || ledger.usage.pooled > 0
            || ledger.mirrors_granted > outset.mirrors_installed
            || ledger.next_to_finish(wait_from).is_some()
    }

    pub(super) fn note_installed(&self) {
        self.ledger.lock().mirrors_installed += 1;
    }

    /// A pooled block of this size, or else a pending one that only the array's queue still uses.
    pub(super) fn reuse(self: &Arc<Self>, bytes: usize, purpose: Purpose) -> Option<Grant> {
        let ledger = &mut *self.ledger.lock();
        if ledger.usage.total() > self.limit() {
            return None;
        }
        let class = ledger.classes.get_mut(&bytes)?;
        let grant = if let Some((_, allocation)) = class.idle.pop_back() {
            ledger.usage.pooled -= bytes;
            ledger.statistics.reused_pooled += 1;
            self.grant(ledger, allocation)
        } else {
            let index = class
                .reusable
                .iter()
                .position(|(user, _)| purpose == Purpose::Array(Some(*user)))?;
            let record = &mut ledger.blocks[class.reusable.remove(index).1];
            // This fails if the block's last user is just now returning it.
            let block = record.as_ref()?.block.upgrade()?;
            let inherited = record.take().map_or_else(Vec::new, |pending| self.end(pending));
            ledger.usage.pending -= bytes;
            ledger.statistics.reused_pending += 1;
            Grant { block, inherited }
        };
        ledger.usage.live += bytes;
        ledger.mirrors_granted += u64::from(purpose == Purpose::Mirror);
        Some(grant)
    }

    /// A new block from the driver, or `None` if it would pass the limit.
    pub(super) fn grow(self: &Arc<Self>, bytes: usize, purpose: Purpose) -> Result<Option<Grant>> {
        let mut ledger = self.ledger.lock();
        if bytes > self.limit().saturating_sub(ledger.usage.total()) {
            return Ok(None);
        }
        let mirrors = u64::from(purpose == Purpose::Mirror);
        ledger.usage.live += bytes;
        ledger.mirrors_granted += mirrors;
        drop(ledger);

        let allocation = exit::guarded(|| self.supplier.driver.allocate(self.space, bytes));
        let mut ledger = self.ledger.lock();
        let allocation = allocation.inspect_err(|_| {
            ledger.usage.live -= bytes;
            ledger.mirrors_granted -= mirrors;
        })?;
        ledger.statistics.allocations += 1;
        Ok(Some(self.grant(&mut ledger, allocation)))
    }

    fn grant(self: &Arc<Self>, ledger: &mut Ledger, allocation: Allocation) -> Grant {
        let block = Arc::new(Block {
            pool: self.clone(),
            allocation,
            key: ledger.blocks.insert(None),
            leaked: AtomicBool::new(false),
            last_uses: Mutex::default(),
        });
        Grant { block, inherited: Vec::new() }
    }

    /// Notes that a block is pending no more, and returns its holders.
    fn end(&self, pending: Pending) -> Vec<NodeRef> {
        if let Some(since) = pending.since {
            trace::pending(self.supplier.device, pending.bytes, since, &names(&pending.holders));
        }
        pending.holders
    }

    /// The users of one pending block, if there is one whose users have all reached `phase`.
    pub(super) fn next_to_finish(&self, phase: Phase) -> Option<Vec<NodeRef>> {
        self.ledger.lock().next_to_finish(phase).cloned()
    }

    /// Returns every pooled block to the driver, and waits. Says whether there was any.
    pub(super) fn trim(self: &Arc<Self>) -> bool {
        let mut ledger = self.ledger.lock();
        let any = ledger.usage.pooled > 0;
        self.shed(&mut ledger, 0);
        drop(self.freed.wait_while(ledger, |ledger| ledger.freeing > 0));
        any
    }

    /// Starts to free the oldest idle blocks, until at most `keep` bytes are idle.
    fn shed(self: &Arc<Self>, ledger: &mut Ledger, keep: usize) {
        while ledger.usage.pooled - ledger.freeing > keep {
            let stocked = ledger.classes.values_mut().filter(|class| !class.idle.is_empty());
            let oldest = stocked.min_by_key(|class| class.idle[0].0);
            let Some((_, allocation)) = oldest.and_then(|class| class.idle.pop_front()) else {
                break;
            };
            ledger.freeing += allocation.bytes;
            let pool = self.clone();
            self.supplier.free(allocation, move || {
                let mut ledger = pool.ledger.lock();
                ledger.freeing -= allocation.bytes;
                ledger.usage.pooled -= allocation.bytes;
                pool.freed.notify_all();
            });
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let classes = std::mem::take(&mut self.ledger.get_mut().classes);
        for (_, allocation) in classes.into_values().flat_map(|class| class.idle) {
            self.supplier.free(allocation, || ());
        }
    }
}

impl Block {
    pub(crate) fn start(&self) -> Location {
        Location { space: self.allocation.space, address: self.allocation.address }
    }

    /// Marks the block pending. If `queue` is given, a new array of that queue may take it.
    pub(super) fn abandon(self: &Arc<Self>, holders: Vec<NodeRef>, queue: Option<u64>) {
        let (ledger, bytes) = (&mut *self.pool.ledger.lock(), self.allocation.bytes);
        let since = trace::is_on().then(trace::now);
        let record = Pending { block: Arc::downgrade(self), bytes, since, holders };
        if ledger.blocks[self.key].replace(record).is_none() {
            ledger.usage.live -= bytes;
            ledger.usage.pending += bytes;
        }
        if let Some(queue) = queue {
            ledger.classes.entry(bytes).or_default().reusable.push((queue, self.key));
        }
    }

    /// Makes sure that the block is never used again, nor freed.
    pub(crate) fn leak(&self) {
        self.leaked.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_leaked(&self) -> bool {
        self.leaked.load(Ordering::Relaxed)
    }

    /// Gives debug builds the means to check, apart from all counting, that no release is early.
    pub(crate) fn note_use(&self, completed: &Arc<AtomicU64>, number: u64) {
        if cfg!(debug_assertions) {
            let mut last_uses = self.last_uses.lock();
            last_uses.retain(|(lane, _)| !Arc::ptr_eq(lane, completed));
            last_uses.push((completed.clone(), number));
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let leaked = *self.leaked.get_mut();
        debug_assert!(
            leaked
                || self
                    .last_uses
                    .get_mut()
                    .iter()
                    .all(|(lane, n)| lane.load(Ordering::Acquire) >= *n),
            "a block was released before the driver reported its uses complete"
        );
        let (ledger, bytes) = (&mut *self.pool.ledger.lock(), self.allocation.bytes);
        let class = ledger.classes.entry(bytes).or_default();
        if let Some(pending) = ledger.blocks.remove(self.key).flatten() {
            self.pool.end(pending);
            ledger.usage.pending -= bytes;
            class.reusable.retain(|(_, key)| *key != self.key);
        } else {
            ledger.usage.live -= bytes;
        }
        if !leaked {
            ledger.releases += 1;
            class.idle.push_back((ledger.releases, self.allocation));
            ledger.usage.pooled += bytes;
            let room = self.pool.limit().saturating_sub(ledger.usage.live + ledger.usage.pending);
            self.pool.shed(ledger, self.pool.slack().min(room));
        }
    }
}
