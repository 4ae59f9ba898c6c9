//! A piece of memory that is in use.
//!
//! Arrays and commands share a block, and it is released when the last of them lets go; so no path
//! releases it under a command.

use std::any::Any;
use std::sync::Arc;

use slotmap::DefaultKey;

use super::pool::Fate;
use super::{Holder, Pool};
use crate::driver::{Allocation, Location};
use crate::support::keep_for_ever;
use crate::support::sync::Mutex;
use crate::support::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// Whatever keeps memory valid that is not a pool's. Dropping it runs none of the user's code.
pub(crate) type Keeper = Box<dyn Any + Send>;

pub(crate) struct Block<H: Holder> {
    start: Location,
    origin: Origin<H>,
    leaked: AtomicBool,
    /// In debug builds: each stream's count of completed commands, and its last use of this block.
    last_uses: Mutex<Vec<(Arc<AtomicU64>, u64)>>,
}

pub(crate) enum Origin<H: Holder> {
    Pool { pool: Arc<Pool<H>>, key: DefaultKey, allocation: Allocation, fate: Fate },
    Adopted(Mutex<Option<Keeper>>),
}

impl<H: Holder> Block<H> {
    pub(crate) fn new(start: Location, origin: Origin<H>) -> Arc<Self> {
        Arc::new(Self {
            start,
            origin,
            leaked: AtomicBool::new(false),
            last_uses: Mutex::default(),
        })
    }

    pub(crate) fn adopted(start: Location, keeper: Keeper) -> Arc<Self> {
        Self::new(start, Origin::Adopted(Mutex::new(Some(keeper))))
    }

    pub(crate) fn start(&self) -> Location {
        self.start
    }

    /// Takes what keeps an adopted block valid. Nothing may use the block afterwards.
    pub(crate) fn take_keeper(&self) -> Option<Keeper> {
        let Origin::Adopted(keeper) = &self.origin else { return None };
        keeper.lock().take()
    }

    /// Marks the block pending. If `queue` is given, a new array of that queue may take it.
    pub(crate) fn abandon(self: &Arc<Self>, holders: Vec<H>, queue: Option<u64>) {
        if let Origin::Pool { pool, key, allocation, .. } = &self.origin {
            pool.mark_pending(self, *key, allocation.bytes, holders, queue);
        }
    }

    /// Makes sure that the block is never used again, nor freed.
    pub(crate) fn leak(&self) {
        self.leaked.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_leaked(&self) -> bool {
        self.leaked.load(Ordering::Relaxed)
    }

    /// Gives debug builds the means to check, apart from all counting, that no release is early.
    pub(crate) fn note_use(&self, completed: &Arc<AtomicU64>, number: u64) {
        if cfg!(debug_assertions) {
            let mut last_uses = self.last_uses.lock();
            last_uses.retain(|(stream, _)| !Arc::ptr_eq(stream, completed));
            last_uses.push((completed.clone(), number));
        }
    }
}

impl<H: Holder> Drop for Block<H> {
    fn drop(&mut self) {
        let leaked = *self.leaked.get_mut();
        let is_complete =
            |(stream, number): &(Arc<AtomicU64>, u64)| stream.load(Ordering::Acquire) >= *number;
        debug_assert!(
            leaked || self.last_uses.get_mut().iter().all(is_complete),
            "a block was released before the driver reported its uses complete"
        );
        match &mut self.origin {
            Origin::Pool { pool, key, allocation, fate } => {
                pool.take_back(*key, *allocation, if leaked { Fate::Leaked } else { *fate });
            }
            Origin::Adopted(keeper) if leaked => keep_for_ever(keeper.get_mut().take()),
            Origin::Adopted(_) => {}
        }
    }
}
