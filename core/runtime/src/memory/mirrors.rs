//! Giving commands their memory: mirrors are made when a command is otherwise ready.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::buffer::{aligned, padded};
use super::claims::Claims;
use super::eviction::Residents;
use super::report::Traffic;
use super::residency::{Place, Planner};
use super::storage::State;
use super::{Block, Storage};
use crate::driver::{Location, Space};
use crate::graph::{Job, NodeRef, NodeSet, Phase, Worklist};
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
    pub(super) last_used: u64,
    /// Set once the user has its address, after which it is never evicted.
    pub(super) pinned: bool,
}

/// The mirrors of one device.
pub(crate) struct Mirrors {
    /// It is locked while a command binds to mirrors, so that none of them is evicted halfway.
    pub(super) residents: Mutex<Residents>,
    pub(super) claims: Claims,
    clock: AtomicU64,
    /// Waits for memory on behalf of one command at a time, so that two never starve each other.
    waiter: Workers,
    pub(super) traffic: Traffic,
}

impl Mirrors {
    pub(crate) fn new() -> Self {
        Self {
            residents: Mutex::default(),
            claims: Claims::default(),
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
            mirror.last_used = mirror.device.mirrors.clock.fetch_add(1, Ordering::Relaxed);
            mirror.users.insert(mirror.last_used, node);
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
            let arrays = device.mirrors.residents.lock();
            let Some(storage) = device.first_missing(
                job.uses.iter().filter(|used| used.mirrored).map(|used| &used.storage),
            ) else {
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
    (job.is_bound, job.claim) = (true, None);
    if let Err(cause) = writable {
        job.abandon(cause);
    }
    true
}

impl Device {
    fn first_missing<'a>(
        self: &Arc<Self>,
        arrays: impl IntoIterator<Item = &'a Arc<Storage>>,
    ) -> Option<&'a Arc<Storage>> {
        arrays.into_iter().find(|storage| !storage.has_mirror_on(self))
    }

    pub(super) fn mirror_size(&self, storage: &Storage) -> usize {
        padded(self, storage.bytes, storage.alignment)
    }

    fn wait_for_mirrors(self: &Arc<Self>, node: &NodeRef) {
        // Waiting retires other commands, so no lock is held meanwhile.
        let arrays = node.job.lock().mirrored();
        let mut missing = std::iter::from_fn(|| self.first_missing(&arrays));
        let made = missing.try_for_each(|storage| self.make_mirror(storage, Some(&arrays)));
        let (mut woken, mut job) = (Worklist::default(), node.job.lock());
        if let Err(cause) = made {
            job.abandon(cause);
        }
        woken.advance(node, &mut job);
        drop(job);
        woken.run();
    }

    fn make_mirror(
        self: &Arc<Self>,
        storage: &Arc<Storage>,
        uses: Option<&[Arc<Storage>]>,
    ) -> Result<()> {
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
            let no_eviction = self.mirrors.residents.lock();
            if let Some(mirror) = storage.state.lock().mirror_on(self) {
                mirror.pinned = true;
                return Ok(mirror.start);
            }
            drop(no_eviction);
            self.make_mirror(storage, None)?;
        }
    }

    fn install(self: &Arc<Self>, storage: &Arc<Storage>, block: Arc<Block>) {
        let mut arrays = self.mirrors.residents.lock();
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
        let last_used = self.mirrors.clock.fetch_add(1, Ordering::Relaxed);
        let users = NodeSet::default();
        state.mirrors.push(Mirror {
            device: self.clone(),
            block,
            start,
            users,
            last_used,
            pinned: false,
        });
        arrays.insert(storage, last_used);
    }
}
