//! One array as the runtime knows it. It outlives the user's handle for as long as commands use it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering};

use super::allocate::mirror_block;
use super::mirrors::Mirror;
use super::placement::Placement;
use crate::driver::audit::{Effect, Touch};
use crate::driver::{Advice, Location, Sharing, Space, Ticket};
use crate::execute::postponed::Marks;
use crate::execute::{Block, Device, Edges, Grant, History, NodeRef, Postponed, Residency, Use};
use crate::graph::{Access, Phase};
use crate::memory::Guards;
use crate::support::sync::{Mutex, MutexGuard};
use crate::support::{Because, ErrorKind, Load, Result};

/// The three kinds of unified shared memory, and two for special uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Lives on one device.
    Device,
    /// Lives in host memory that one device reaches.
    Host,
    /// Has its home in host memory, and is mirrored on devices that do not work there.
    Shared,
    /// Host memory where the host uses atomics while kernels run. It is never mirrored.
    Atomic,
    /// Host memory that is only copied to and from.
    Staging,
}

/// Where the home of an array came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Home {
    /// The driver of the array's device allocated it.
    Allocated,
    /// It is ordinary memory, since that driver could pin no more.
    Unpinned,
    /// It is the user's own allocation.
    Adopted,
    /// The user allocated it with the driver of the array's device, so the host may not reach it.
    Lent,
    /// It is a range of pointer code, for one command. Nothing is known of its other uses.
    Untracked,
}

const ADVICE: [Advice; 4] =
    [Advice::Default, Advice::ReadMostly, Advice::PreferHost, Advice::PreferDevice];

pub(crate) struct Storage {
    /// Unique in the process.
    pub(crate) id: u64,
    pub(crate) kind: Kind,
    /// The device that it was made for.
    pub(crate) device: Arc<Device>,
    pub(crate) bytes: usize,
    /// The alignment of the first byte, at home and in every mirror.
    pub(super) alignment: usize,
    /// Where the copy is that always exists.
    pub(super) home: Placement,
    pub(crate) source: Home,
    advice: AtomicU8,
    /// Set once it has had a copy on a device with an auditor.
    pub(super) is_audited: AtomicBool,
    pub(super) state: Mutex<State>,
}

pub(super) struct State {
    pub(super) history: History,
    pub(super) residency: Residency,
    /// What the home lies in. An empty array has no block, nor has a borrowed slice, or an array
    /// that is [not placed](super::placement).
    pub(super) block: Option<Arc<Block>>,
    /// Commands of the block's previous owner, which the first write of any byte has to follow.
    pub(super) inherited: Vec<NodeRef>,
    pub(super) mirrors: Vec<Mirror>,
    /// Uses by commands that have not retired.
    pub(super) uses: usize,
    /// The user's handle, and the groups that hold the array. It is dropped once there is none.
    pub(super) owners: usize,
    pub(super) guards: Guards,
    pub(super) marks: Marks,
    /// The other devices with an auditor that have had a mirror. An evicted one may still be in use.
    pub(super) audited: Vec<Arc<Device>>,
    /// Set if it is host memory that was dropped behind a host task.
    load: Option<Load>,
}

impl Storage {
    /// An array of zeros, which are written only when something needs them.
    pub(super) fn new(
        kind: Kind,
        device: &Arc<Device>,
        (home, source): (Location, Home),
        bytes: usize,
        alignment: usize,
        grant: Option<Grant>,
    ) -> Arc<Self> {
        let (block, inherited) = grant.map(|grant| (grant.block, grant.inherited)).unzip();
        let state = Mutex::new(State {
            history: History::new(bytes),
            residency: Residency::new(bytes),
            block,
            inherited: inherited.unwrap_or_default(),
            mirrors: Vec::new(),
            uses: 0,
            owners: 1,
            guards: Guards::default(),
            marks: Marks::default(),
            audited: Vec::new(),
            load: None,
        });
        static IDS: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: IDS.fetch_add(1, Ordering::Relaxed),
            advice: AtomicU8::new(Advice::Default as u8),
            is_audited: AtomicBool::new(device.driver.auditor().is_some()),
            kind,
            device: device.clone(),
            bytes,
            alignment,
            home: Placement::at(home),
            source,
            state,
        })
    }

    /// Whether the host may touch the home.
    pub(crate) fn is_host_visible(&self) -> bool {
        self.home.space == Space::Host
            || self.source != Home::Lent && self.device.info().sharing > Sharing::Discrete
    }

    /// Whether the home can be taken for an allocation of the driver of `device`.
    pub(crate) fn is_allocated_by(&self, device: &Arc<Device>) -> bool {
        !self.is_ordinary() && Arc::ptr_eq(&self.device, device)
    }

    fn is_ordinary(&self) -> bool {
        matches!(self.source, Home::Adopted | Home::Unpinned)
    }

    /// Whether the home belongs to another context of the API that `device` uses. Its driver must
    /// then not be given the address.
    pub(crate) fn is_of_another_context(&self, device: &Arc<Device>) -> bool {
        !Arc::ptr_eq(&self.device, device)
            && !self.is_ordinary()
            && self.device.info().has_context_memory
            && self.device.info().backend == device.info().backend
    }

    /// Whether kernels of `device` work on a mirror.
    pub(crate) fn is_mirrored_on(&self, device: &Arc<Device>) -> bool {
        let in_place = match device.info().sharing {
            Sharing::Separate | Sharing::Discrete => false,
            Sharing::Allocations => self.is_allocated_by(device),
            Sharing::System => !self.is_of_another_context(device),
        };
        match self.kind {
            Kind::Shared => !in_place,
            Kind::Host => device.info().sharing == Sharing::Separate,
            Kind::Device | Kind::Atomic | Kind::Staging => false,
        }
    }

    pub(crate) fn has_mirror_on(&self, device: &Arc<Device>) -> bool {
        self.is_mirrored_on(device) && self.state.lock().mirror_on(device).is_some()
    }

    pub(crate) fn advice(&self) -> Advice {
        ADVICE[usize::from(self.advice.load(Ordering::Relaxed))]
    }

    pub(super) fn advise(&self, advice: Advice) {
        self.advice.store(advice as u8, Ordering::Relaxed);
    }

    /// Tells auditors of an access: by a command of a device, or else by the host.
    pub(crate) fn announce(
        &self,
        range: &Range<usize>,
        at: Location,
        effect: Effect,
        by: Option<(&Device, Ticket)>,
    ) {
        if self.is_audited.load(Ordering::Relaxed)
            || by.is_some_and(|(d, _)| d.driver.auditor().is_some())
        {
            self.state.lock().announce(self, range, at, effect, by);
        }
    }

    /// Counts a use that is in no history, since those of the command's parts are.
    pub(crate) fn count_use(&self) {
        self.state.lock().uses += 1;
    }

    /// Ends a settled command's use. The last use of a dropped array releases its blocks.
    pub(crate) fn retire(&self, node: &NodeRef, used: &Use, unwritten: bool) {
        let mut state = self.state.lock();
        state.history.retire(node, &used.range, used.access);
        if used.access.writes() {
            state.residency.retire(node, node.identity.is_transfer(), &used.range, unwritten);
        }
        state.mirrors.iter_mut().for_each(|mirror| mirror.users.note_finished());
        state.inherited.retain(|node| !node.is_settled());
        state.uses -= 1;
        state.release_if_unused();
    }

    /// Notes that an owner is gone. It does not wait.
    pub(super) fn abandon(&self, is_handle: bool) {
        let mut state = self.state.lock();
        if is_handle {
            state.guards.clear();
        }
        state.owners -= 1;
        if state.owners == 0 {
            state.marks.conflicting(false, None).inspect(|by| by.note_temporary(self.bytes));
        }
        self.release_if_dropped(&mut state);
    }

    /// Ends the mark of a postponed use, whose command has been started on `device`.
    pub(crate) fn unmark(&self, device: &Device, used: &Use, by: &dyn Postponed) {
        if used.mirrored {
            device.postponed.mirror_bytes.fetch_sub(mirror_block(device, self), Ordering::Relaxed);
        }
        let mut state = self.state.lock();
        state.marks.remove(by, used.access.writes());
        self.release_if_dropped(&mut state);
    }

    /// Locks the array, once the postponed commands that such a use has to follow are in its history.
    pub(super) fn lock_for(&self, access: Access) -> MutexGuard<'_, State> {
        loop {
            let state = self.state.lock();
            let Some(postponed) = state.marks.conflicting(access.writes(), None).cloned() else {
                return state;
            };
            drop(state);
            postponed.enter_all();
        }
    }

    /// Whether the array has exactly `count` owners left, and its memory is the runtime's own,
    /// which the user cannot look at once those are gone.
    pub(crate) fn has_only_owners(&self, count: usize) -> bool {
        matches!(self.source, Home::Allocated | Home::Unpinned) && self.state.lock().owners == count
    }

    /// Whether a range still has its first zeros, after all commands but those of `own`.
    pub(crate) fn is_blank(&self, range: &Range<usize>, own: Option<&dyn Postponed>) -> bool {
        let state = self.state.lock();
        state.uses == 0
            && state.marks.conflicting(false, own).is_none()
            && state.residency.copies(range).all(|copies| copies.is_empty())
    }

    /// If the array has no owner left, and all its commands are known, its blocks become pending.
    fn release_if_dropped(&self, state: &mut State) {
        if state.owners > 0 || !state.marks.is_empty() {
            return;
        }
        self.home.give_up_promise();
        if state.uses > 0 || !state.inherited.is_empty() {
            let holders = self.last_users(state);
            for mirror in &state.mirrors {
                mirror.block.abandon(holders.clone(), None);
            }
            if let Some(block) = &state.block {
                let is_behind_task = self.home.space == Space::Host
                    && holders.iter().map(|node| node.phase()).min() == Some(Phase::BehindHostTask);
                let queue = self.sole_queue(&holders);
                block.abandon(holders, queue);
                state.load =
                    is_behind_task.then(|| self.device.dropped_behind_tasks.add(self.bytes));
            }
        }
        state.release_if_unused();
    }

    /// The commands after whose retirement nothing uses the array.
    pub(super) fn last_users(&self, state: &State) -> Vec<NodeRef> {
        let mut edges = Edges::default();
        state.conflicts_with_overwrite(&(0..self.bytes), &mut edges);
        edges.starting_at(0).cloned().collect()
    }

    /// The queue that may reuse the home at once: the one whose driver has all of these commands.
    fn sole_queue(&self, users: &[NodeRef]) -> Option<u64> {
        let queue = users.iter().map(|node| node.identity.queue).find(|&queue| queue != 0)?;
        let fits = |node: &NodeRef| {
            node.phase() >= Phase::Dispatched
                && node.ticket().is_some()
                && node.is_on(&self.device)
                && (node.identity.queue == queue || node.identity.is_transfer())
        };
        (self.kind == Kind::Device && users.iter().all(fits)).then_some(queue)
    }
}

impl State {
    /// As [`Storage::announce`].
    pub(super) fn announce(
        &self,
        storage: &Storage,
        range: &Range<usize>,
        at: Location,
        effect: Effect,
        by: Option<(&Device, Ticket)>,
    ) {
        if range.is_empty() || storage.source == Home::Untracked {
            return;
        }
        let touch =
            Touch { array: storage.id, offset: range.start, bytes: range.len(), at, effect };
        if let Some((device, ticket)) = by
            && let Some(auditor) = device.driver.auditor()
        {
            auditor.command(ticket, touch);
        }
        let holders = self.audited.iter().chain([&storage.device]);
        let others = holders.filter(|device| by.is_none_or(|(own, _)| own.id != device.id));
        others
            .filter_map(|device| device.driver.auditor())
            .for_each(|other| other.elsewhere(touch));
    }

    /// Adds to `edges` every unfinished command that touches `range`, or may.
    pub(super) fn conflicts_with_overwrite(&self, range: &Range<usize>, edges: &mut Edges) {
        self.history.conflicts(range, Access::Overwrite, edges);
        self.residency.producers(range).for_each(|node| edges.add(node, false));
        self.inherited.iter().for_each(|node| edges.add(node, false));
    }

    /// Fails if a lost device may still be touching the home, so that no write to it is safe.
    pub(super) fn check_writable(&self) -> Result<()> {
        if self.block.as_ref().is_some_and(|block| block.is_leaked()) {
            return Err(ErrorKind::DeviceLost
                .because("the array cannot be written: a device was lost while it was using it"));
        }
        Ok(())
    }

    fn release_if_unused(&mut self) {
        if self.owners == 0 && self.uses == 0 && self.marks.is_empty() {
            (self.block, self.load) = (None, None);
            self.mirrors.clear();
        }
    }
}
