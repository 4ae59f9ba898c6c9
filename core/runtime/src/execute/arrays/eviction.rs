//! Choosing a mirror to make way, and sending its data home.
//!
//! Eviction never waits, and no command is told of it. Say that a kernel is writing the mirror of
//! `a`, and a command that needs `b` finds no room:
//!
//! 1. `a` ranks lowest, so its mirror leaves the array. A transfer is made for each range that is
//!    current only there, which follows the kernel. The home counts as current from now on, with
//!    that transfer as its producer.
//! 2. The mirror's block is marked pending. The kernel and the transfer are bound to it, so it lives.
//! 3. The allocation waits for those two, as for any pending block, and takes it for `b`.
//! 4. A later command that needs `a` finds no mirror, and fetches from the home after the transfer.
//!
//! The locks are taken in this order: the device's residents, the array, and the pool or the new
//! transfer's job. Binding holds the first throughout, so a command never loses a mirror between
//! finding it and becoming its user. The transfers start once all are released.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use super::transfers::Planner;
use crate::driver::Advice;
use crate::execute::{Device, Storage, Worklist};
use crate::memory::Place;

/// The lowest goes first: whether the array prefers the device, and when the mirror was last used.
type Rank = (bool, u64);

/// The arrays that have a mirror on one device, among some that no longer do. Each is filed under a
/// rank that it once had, so that using a mirror costs nothing here.
#[derive(Default)]
pub(super) struct Residents {
    ranked: BTreeMap<Rank, Weak<Storage>>,
    /// How many there were after the last sweep.
    swept: usize,
}

impl Residents {
    pub(super) fn insert(&mut self, storage: &Arc<Storage>, last_used: u64) {
        if self.ranked.len() > 2 * self.swept {
            self.ranked.retain(|_, array| array.strong_count() > 0);
            self.swept = self.ranked.len();
        }
        self.ranked.insert((false, last_used), Arc::downgrade(storage));
    }

    /// Takes out the array whose mirror ranks lowest, among those that may be evicted.
    fn take_lowest(&mut self, device: &Arc<Device>, keep: &[Arc<Storage>]) -> Option<Arc<Storage>> {
        let mut kept = Vec::new();
        let lowest = loop {
            let Some((filed, array)) = self.ranked.pop_first() else { break None };
            let Some(storage) = array.upgrade() else { continue };
            let last_used =
                storage.state.lock().mirror_on(device).filter(|m| !m.pinned).map(|m| m.last_used);
            match last_used.map(|time| (storage.advice() == Advice::PreferDevice, time)) {
                None => {}
                Some(rank) if rank > filed => drop(self.ranked.insert(rank, array)),
                Some(rank) if keep.iter().any(|kept| kept.id == storage.id) => {
                    kept.push((rank, array))
                }
                Some(_) => break Some(storage),
            }
        };
        self.ranked.extend(kept);
        lowest
    }
}

/// Evicts the least recently used mirror that is not of an array in `keep`. Its block is pending
/// until its data is home. Says whether there was one.
pub(super) fn evict_one(device: &Arc<Device>, keep: &[Arc<Storage>]) -> bool {
    let mut residents = device.mirrors.residents.lock();
    let Some(storage) = residents.take_lowest(device, keep) else { return false };
    let (mut transfers, mut state) = (Worklist::default(), storage.state.lock());
    // The array may have been released since it was chosen.
    if let Some(index) = state.mirrors.iter().position(|m| Arc::ptr_eq(&m.device, device)) {
        let mut planner = Planner {
            storage: &storage,
            state: &mut state,
            transfers: &mut transfers,
            wanted_by: None,
        };
        planner.vacate(Place::mirror_on(device));
        device.counters.evictions.fetch_add(1, Ordering::Relaxed);
        let mirror = state.mirrors.swap_remove(index);
        mirror.block.abandon(mirror.users.since(0).cloned().collect(), None);
    }
    drop((state, residents));
    transfers.run();
    true
}
