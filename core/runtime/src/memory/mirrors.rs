//! Giving commands their memory: mirrors are made when a command is otherwise ready, and evicted
//! when the device is short.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use super::buffer::{aligned, padded};
use super::report::Traffic;
use super::residency::{Place, Planner};
use super::storage::State;
use super::{Advice, Block, Storage};
use crate::driver::{Location, Space};
use crate::graph::{Job, NodeRef, NodeSet, Phase, Use, Worklist};
use crate::sync::Mutex;
use crate::workers::Workers;
use crate::{Device, Result};

/// A copy of a shared array in one device's memory.
pub(super) struct Mirror {
    pub(super) device: Arc<Device>,
    pub(super) block: Arc<Block>,
    pub(super) start: Location,
    /// The commands that are bound to it.
    pub(super) users: NodeSet,
    /// The device's clock when a command was last bound to it.
    last_used: u64,
    /// Set once the user has its address, after which it is never evicted.
    pinned: bool,
}

/// The mirrors of one device.
pub(crate) struct Mirrors {
    /// The arrays that have one, among some that no longer do. It is held while a command binds to
    /// mirrors, so that none of them is evicted halfway.
    arrays: Mutex<Vec<Weak<Storage>>>,
    clock: AtomicU64,
    /// Waits for memory on behalf of one command at a time, so that two never starve each other.
    waiter: Workers,
    pub(super) traffic: Traffic,
}

impl Mirrors {
    pub(crate) fn new() -> Self {
        Self {
            arrays: Mutex::default(),
            clock: AtomicU64::new(0),
            waiter: Workers::new("usm-mirror", 1),
            traffic: Traffic::default(),
        }
    }
}

impl State {
    pub(super) fn mirror_on(&mut self, device: &Arc<Device>) -> Option<&mut Mirror> {
        self.mirrors.iter_mut().find(|mirror| Arc::ptr_eq(&mirror.device, device))
    }

    pub(super) fn note_user(&mut self, place: Place, node: &NodeRef) {
        if let Some(mirror) = self.mirrors.iter_mut().find(|m| Place::mirror_on(&m.device) == place)
        {
            mirror.users.insert(node);
            mirror.last_used = mirror.device.mirrors.clock.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// Finds the memory of each use of a ready command, and adds the transfers that it has to wait for.
/// Returns false if memory is short: the command is then in line for it, and will be moved on.
pub(crate) fn bind(node: &NodeRef, job: &mut Job, transfers: &mut Worklist) -> bool {
    let mirroring = node.device.as_ref().filter(|_| job.uses.iter().any(|used| used.mirrored));
    let mut no_eviction = None;
    if let Some(device) = mirroring {
        loop {
            let arrays = device.mirrors.arrays.lock();
            let Some(storage) = device.first_missing(&job.uses) else {
                no_eviction = Some(arrays);
                break;
            };
            drop(arrays);
            let Some(grant) = device.allocate_at_once(device.mirror_size(storage)) else {
                let (waiting, node) = (device.clone(), node.clone());
                device.mirrors.waiter.run(move || waiting.wait_for_mirrors(&node));
                return false;
            };
            device.install(storage, grant.block);
        }
    }

    let mut writable = Ok(());
    for used in &job.uses {
        let place = mirroring.filter(|_| used.mirrored).map_or(Place::Home, Place::mirror_on);
        let (storage, state) = (&used.storage, &mut *used.storage.state.lock());
        if used.access.writes() {
            writable = writable.and_then(|()| state.check_writable());
        }
        let wanted_by = node.device.as_ref().map(|device| (device, job.lane));
        let mut planner = Planner { storage, state, transfers, wanted_by };
        let (location, block) = planner.bind(node, used, place, &mut job.edges);
        job.locations.push(location);
        job.blocks.extend(block);
    }
    // Whoever evicts one of these mirrors has to see that it can wait for this command.
    if !job.is_task() {
        node.enter(Phase::Bound, transfers);
    }
    drop(no_eviction);
    job.is_bound = true;
    if let Err(cause) = writable {
        job.abandon(cause);
    }
    true
}

impl Device {
    fn first_missing<'a>(self: &Arc<Self>, uses: &'a [Use]) -> Option<&'a Arc<Storage>> {
        let mirrored = uses.iter().filter(|used| used.mirrored).map(|used| &used.storage);
        mirrored.into_iter().find(|storage| !storage.has_mirror_on(self))
    }

    fn mirror_size(&self, storage: &Storage) -> usize {
        padded(self, storage.bytes, storage.alignment)
    }

    fn wait_for_mirrors(self: &Arc<Self>, node: &NodeRef) {
        let (mut woken, mut job) = (Worklist::default(), node.job.lock());
        if let Err(cause) = self.make_mirrors(&job.uses) {
            job.abandon(cause);
        }
        woken.advance(node, &mut job);
        drop(job);
        woken.run();
    }

    fn make_mirrors(self: &Arc<Self>, uses: &[Use]) -> Result<()> {
        while let Some(storage) = self.first_missing(uses) {
            self.make_mirror(storage, Some(uses))?;
        }
        Ok(())
    }

    fn make_mirror(self: &Arc<Self>, storage: &Arc<Storage>, uses: Option<&[Use]>) -> Result<()> {
        match self.allocate_mirror(self.mirror_size(storage), uses) {
            Ok(grant) => self.install(storage, grant.block),
            // The room may have gone to this very mirror, on another thread.
            Err(_) if storage.has_mirror_on(self) => {}
            Err(cause) => return Err(cause),
        }
        Ok(())
    }

    /// Makes sure that the array has a mirror here for as long as it lives, and returns its start.
    pub(super) fn pin_mirror(self: &Arc<Self>, storage: &Arc<Storage>) -> Result<Location> {
        loop {
            let no_eviction = self.mirrors.arrays.lock();
            if let Some(mirror) = storage.state.lock().mirror_on(self) {
                mirror.pinned = true;
                return Ok(mirror.start);
            }
            drop(no_eviction);
            self.make_mirror(storage, None)?;
        }
    }

    fn install(self: &Arc<Self>, storage: &Arc<Storage>, block: Arc<Block>) {
        let mut arrays = self.mirrors.arrays.lock();
        self.pool(Space::Device).note_installed();
        let mut state = storage.state.lock();
        if state.mirror_on(self).is_some() {
            // It goes back before eviction can look for it.
            drop(block);
            return;
        }

        if state.owners == 0 {
            block.abandon(storage.last_users(&state), None);
        }
        let start = aligned(block.start(), storage.alignment);
        if let Some(auditor) = self.driver.auditor() {
            storage.is_audited.store(true, Ordering::Relaxed);
            auditor.fresh(start);
            if !state.audited.iter().chain([&storage.device]).any(|known| known.id == self.id) {
                state.audited.push(self.clone());
            }
        }
        let last_used = self.mirrors.clock.load(Ordering::Relaxed);
        let users = NodeSet::default();
        state.mirrors.push(Mirror {
            device: self.clone(),
            block,
            start,
            users,
            last_used,
            pinned: false,
        });
        if arrays.len() == arrays.capacity() {
            arrays.retain(|array| array.strong_count() > 0);
            let live = arrays.len();
            arrays.reserve(live);
        }
        arrays.push(Arc::downgrade(storage));
    }

    /// Evicts the least recently used mirror that none of `keep` needs. Its block is pending until
    /// its data is home. Says whether there was one.
    pub(super) fn evict_one(self: &Arc<Self>, keep: &[Use]) -> bool {
        let mut arrays = self.mirrors.arrays.lock();
        let candidates = arrays.iter().enumerate().filter_map(|(index, array)| {
            let storage = array.upgrade()?;
            let last_used =
                storage.state.lock().mirror_on(self).filter(|mirror| !mirror.pinned)?.last_used;
            let needed = keep.iter().any(|used| Arc::ptr_eq(&used.storage, &storage));
            let rank = (storage.advice() == Advice::PreferDevice, last_used);
            (!needed).then_some((rank, index, storage))
        });
        let Some((_, index, storage)) = candidates.min_by_key(|(rank, ..)| *rank) else {
            return false;
        };
        arrays.swap_remove(index);

        let (mut transfers, mut state) = (Worklist::default(), storage.state.lock());
        // The array may have been released since it was chosen.
        if let Some(index) = state.mirrors.iter().position(|m| Arc::ptr_eq(&m.device, self)) {
            Planner {
                storage: &storage,
                state: &mut state,
                transfers: &mut transfers,
                wanted_by: None,
            }
            .vacate(Place::mirror_on(self));
            self.mirrors.traffic.note_eviction();
            let mirror = state.mirrors.swap_remove(index);
            mirror.block.abandon(mirror.users.iter().cloned().collect(), None);
        }
        drop((state, arrays));
        transfers.run();
        true
    }
}
