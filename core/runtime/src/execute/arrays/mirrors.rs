//! Giving commands their memory: mirrors are made when a command is otherwise ready.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::allocate::{allocate_at_once, allocate_mirror, mirror_block, room_beside};
use super::buffer::{aligned, padded};
use super::eviction::Residents;
use super::storage::State;
use super::transfers::Planner;
use crate::driver::Location;
use crate::execute::{Block, Device, Job, NodeRef, NodeSet, Reservation, Storage, Use, Worklist};
use crate::graph::Phase;
use crate::memory::{MirrorReservations, Place};
use crate::support::sync::Mutex;
use crate::support::{Result, Workers};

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
    pub(super) reservations: Arc<MirrorReservations<NodeRef>>,
    clock: AtomicU64,
    /// Waits for memory on behalf of one command at a time, so that two never starve each other.
    waiter: Workers,
}

impl Mirrors {
    pub(crate) fn new() -> Self {
        Self {
            residents: Mutex::default(),
            reservations: MirrorReservations::new(),
            clock: AtomicU64::new(0),
            waiter: Workers::new("usm-mirror", 1),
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

impl Place {
    pub(super) fn mirror_on(device: &Arc<Device>) -> Self {
        Self::Mirror(device.id)
    }
}

/// Reserves room for a command that has just been submitted, if it has yet to get mirrors.
pub(crate) fn reserve_mirrors(node: &NodeRef, job: &Job) -> Option<Reservation> {
    let device = node.device.as_ref().filter(|_| !job.progress.is_bound)?;
    let arrays = job.mirrored();
    let bytes =
        arrays.iter().map(|array| mirror_block(device, array)).reduce(usize::saturating_add)?;
    Some(device.mirrors.reservations.add(bytes, node.address(), node.clone()))
}

/// Whether the mirrors that a job lacks all fit, with nothing evicted.
pub(crate) fn has_room_for_mirrors(device: &Arc<Device>, uses: &[Use]) -> bool {
    let missing = uses.iter().filter(|used| used.mirrored && !used.storage.has_mirror_on(device));
    let bytes =
        missing.map(|used| mirror_block(device, &used.storage)).fold(0, usize::saturating_add);
    let pool = &device.pools.device;
    bytes == 0 || bytes <= room_beside(pool, pool.usage(), 0)
}

/// Finds the memory of each use of a ready command, and adds the transfers that it has to wait for.
/// Returns false if memory is short: the command is then in line for it, and will be moved on.
pub(crate) fn bind(node: &NodeRef, job: &mut Job, transfers: &mut Worklist) -> bool {
    let mirroring = node.device.as_ref().filter(|_| job.uses.iter().any(|used| used.mirrored));
    let mut no_eviction = None;
    if let Some(device) = mirroring {
        loop {
            let arrays = device.mirrors.residents.lock();
            let Some(storage) = first_missing(
                device,
                job.uses.iter().filter(|used| used.mirrored).map(|used| &used.storage),
            ) else {
                no_eviction = Some(arrays);
                break;
            };
            drop(arrays);
            let Some(grant) = allocate_at_once(device, mirror_size(device, storage)) else {
                let (waiting, node) = (device.clone(), node.clone());
                device.mirrors.waiter.run(move || wait_for_mirrors(&waiting, &node));
                return false;
            };
            install(device, storage, grant.block);
        }
    }

    let mut writable = Ok(());
    for used in job.uses.iter().filter(|used| !used.is_elided) {
        let place = mirroring.filter(|_| used.mirrored).map_or(Place::Home, Place::mirror_on);
        let (storage, state) = (&used.storage, &mut *used.storage.state.lock());
        if used.access.writes() {
            writable = writable.and_then(|()| state.check_writable());
        }
        let wanted_by = node.device.as_ref().map(|device| (device, job.stream));
        let mut planner = Planner { storage, state, transfers, wanted_by };
        let edges = if job.parts.is_empty() { &mut job.progress.edges } else { &mut job.producers };
        let (location, block) = planner.bind(node, used, place, edges);
        job.locations.push(location);
        job.blocks.extend(block);
    }
    job.producers.starting_at(0).for_each(|producer| job.progress.edges.add(producer, false));
    // Whoever evicts one of these mirrors has to see that it can wait for this command.
    if !job.is_task() {
        job.enter(node, Phase::Bound, transfers);
    }
    drop(no_eviction);
    (job.progress.is_bound, job.reservation) = (true, None);
    if let Err(cause) = writable {
        job.progress.abandon(cause);
    }
    true
}

fn first_missing<'a>(
    device: &Arc<Device>,
    arrays: impl IntoIterator<Item = &'a Arc<Storage>>,
) -> Option<&'a Arc<Storage>> {
    arrays.into_iter().find(|storage| !storage.has_mirror_on(device))
}

pub(super) fn mirror_size(device: &Device, storage: &Storage) -> usize {
    padded(device, storage.bytes, storage.alignment)
}

fn wait_for_mirrors(device: &Arc<Device>, node: &NodeRef) {
    // Waiting retires other commands, so no lock is held meanwhile.
    let arrays = node.job.lock().mirrored();
    let mut missing = std::iter::from_fn(|| first_missing(device, &arrays));
    let made = missing.try_for_each(|storage| make_mirror(device, storage, Some(&arrays)));
    let (mut woken, mut job) = (Worklist::default(), node.job.lock());
    if let Err(cause) = made {
        job.progress.abandon(cause);
    }
    woken.advance(node, &mut job);
    drop(job);
    woken.run();
}

fn make_mirror(
    device: &Arc<Device>,
    storage: &Arc<Storage>,
    uses: Option<&[Arc<Storage>]>,
) -> Result<()> {
    match allocate_mirror(device, mirror_size(device, storage), uses) {
        Ok(grant) => install(device, storage, grant.block),
        // The room may have gone to this very mirror, on another thread.
        Err(_) if storage.has_mirror_on(device) => {}
        Err(cause) => return Err(cause),
    }
    Ok(())
}

/// Makes sure that the array has a mirror here for as long as it lives, and returns its start.
pub(super) fn pin_mirror(device: &Arc<Device>, storage: &Arc<Storage>) -> Result<Location> {
    loop {
        let no_eviction = device.mirrors.residents.lock();
        if let Some(mirror) = storage.state.lock().mirror_on(device) {
            mirror.pinned = true;
            return Ok(mirror.start);
        }
        drop(no_eviction);
        make_mirror(device, storage, None)?;
    }
}

fn install(device: &Arc<Device>, storage: &Arc<Storage>, block: Arc<Block>) {
    let mut arrays = device.mirrors.residents.lock();
    device.pools.device.note_installed();
    let mut state = storage.state.lock();
    if state.mirror_on(device).is_some() {
        // It goes back before eviction can look for it.
        drop(block);
        return;
    }

    if state.owners == 0 && state.marks.is_empty() {
        block.abandon(storage.last_users(&state), None);
    }
    let start = aligned(block.start(), storage.alignment);
    if let Some(auditor) = device.driver.auditor() {
        storage.is_audited.store(true, Ordering::Relaxed);
        auditor.fresh(start);
        if !state.audited.iter().chain([&storage.device]).any(|known| known.id == device.id) {
            state.audited.push(device.clone());
        }
    }
    let last_used = device.mirrors.clock.fetch_add(1, Ordering::Relaxed);
    let users = NodeSet::default();
    state.mirrors.push(Mirror {
        device: device.clone(),
        block,
        start,
        users,
        last_used,
        pinned: false,
    });
    arrays.insert(storage, last_used);
}
