//! Choosing a mirror to make way, and sending its data home.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::residency::{Place, Planner};
use super::{Advice, Storage};
use crate::Device;
use crate::graph::Worklist;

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

impl Device {
    /// Evicts the least recently used mirror that is not of an array in `keep`. Its block is pending
    /// until its data is home. Says whether there was one.
    pub(super) fn evict_one(self: &Arc<Self>, keep: &[Arc<Storage>]) -> bool {
        let mut residents = self.mirrors.residents.lock();
        let Some(storage) = residents.take_lowest(self, keep) else { return false };
        let (mut transfers, mut state) = (Worklist::default(), storage.state.lock());
        // The array may have been released since it was chosen.
        if let Some(index) = state.mirrors.iter().position(|m| Arc::ptr_eq(&m.device, self)) {
            let mut planner = Planner {
                storage: &storage,
                state: &mut state,
                transfers: &mut transfers,
                wanted_by: None,
            };
            planner.vacate(Place::mirror_on(self));
            self.mirrors.traffic.note_eviction();
            let mirror = state.mirrors.swap_remove(index);
            mirror.block.abandon(mirror.users.since(0).cloned().collect(), None);
        }
        drop((state, residents));
        transfers.run();
        true
    }
}
