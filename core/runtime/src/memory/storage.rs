//! One array as the runtime knows it. It outlives the user's handle for as long as commands use it.

use std::ops::Range;
use std::sync::Arc;

use super::Block;
use super::mirrors::Mirror;
use super::pool::Grant;
use super::residency::Residency;
use crate::driver::{Location, Space};
use crate::graph::{Access, Edges, History, NodeRef, Phase};
use crate::sync::Mutex;
use crate::{Because, Device, ErrorKind, Result, Sharing};

/// The three kinds of unified shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Lives on one device.
    Device,
    /// Lives in host memory that one device reaches.
    Host,
    /// Has its home in host memory, and is mirrored on devices that do not work there.
    Shared,
}

pub(crate) struct Storage {
    pub(crate) kind: Kind,
    /// The device whose driver allocated the home.
    pub(crate) device: Arc<Device>,
    pub(crate) bytes: usize,
    /// The alignment of the first byte, at home and in every mirror.
    pub(super) alignment: usize,
    /// The first byte of the copy that always exists.
    pub(crate) home: Location,
    pub(super) state: Mutex<State>,
}

pub(super) struct State {
    pub(super) history: History,
    pub(super) residency: Residency,
    /// What `home` lies in. An empty array has no block, nor has a borrowed slice.
    pub(super) block: Option<Arc<Block>>,
    /// Commands of the block's previous owner, which the first write of any byte has to follow.
    pub(super) inherited: Vec<NodeRef>,
    pub(super) mirrors: Vec<Mirror>,
    /// Uses by commands that have not retired.
    pub(super) uses: usize,
    /// Set when the user's handle is gone.
    pub(super) dropped: bool,
}

impl Storage {
    /// An array of zeros, which are written only when something needs them.
    pub(super) fn new(
        kind: Kind,
        device: &Arc<Device>,
        home: Location,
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
            dropped: false,
        });
        Arc::new(Self { kind, device: device.clone(), bytes, alignment, home, state })
    }

    /// Whether the host may touch the home.
    pub(crate) fn is_host_visible(&self) -> bool {
        self.home.space == Space::Host || self.device.info().sharing > Sharing::Discrete
    }

    /// Whether kernels of `device` work on a mirror.
    pub(crate) fn is_mirrored_on(&self, device: &Arc<Device>) -> bool {
        let in_place = match device.info().sharing {
            Sharing::Separate | Sharing::Discrete => false,
            Sharing::Allocations => Arc::ptr_eq(&self.device, device),
            Sharing::System => true,
        };
        self.kind == Kind::Shared && !in_place
    }

    pub(crate) fn has_mirror_on(&self, device: &Arc<Device>) -> bool {
        self.kind == Kind::Shared && self.state.lock().mirror_on(device).is_some()
    }

    /// Records a command's use, and adds to `edges` what it has to wait for.
    pub(crate) fn record(
        &self,
        node: &NodeRef,
        range: &Range<usize>,
        access: Access,
        edges: &mut Edges,
    ) {
        let mut state = self.state.lock();
        state.uses += 1;
        state.history.record(node, range, access, edges);
    }

    /// Ends a settled command's use. The last use of a dropped array releases its blocks.
    pub(crate) fn retire(&self, node: &NodeRef, range: &Range<usize>) {
        let mut state = self.state.lock();
        state.history.retire(node, range);
        state.residency.retire(node, range);
        state.mirrors.iter_mut().for_each(|mirror| mirror.users.note_finished());
        state.inherited.retain(|node| !node.is_settled());
        state.uses -= 1;
        state.release_if_unused();
    }

    /// Notes that the user's handle is gone. It does not wait.
    pub(super) fn abandon(&self) {
        let mut state = self.state.lock();
        state.dropped = true;
        if state.uses > 0 || !state.inherited.is_empty() {
            let holders = self.last_users(&state);
            for mirror in &state.mirrors {
                mirror.block.abandon(holders.clone(), None);
            }
            if let Some(block) = &state.block {
                let queue = self.sole_queue(&holders);
                block.abandon(holders, queue);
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
        let queue = users.iter().map(|node| node.queue).find(|&queue| queue != 0)?;
        let fits = |node: &NodeRef| {
            node.phase() >= Phase::Dispatched
                && node.is_on(&self.device)
                && (node.queue == queue || node.queue == 0)
        };
        (self.kind == Kind::Device && users.iter().all(fits)).then_some(queue)
    }
}

impl State {
    /// Adds to `edges` every unfinished command that touches `range`, or may.
    pub(super) fn conflicts_with_overwrite(&self, range: &Range<usize>, edges: &mut Edges) {
        self.history.conflicts(range, Access::Overwrite, edges);
        self.residency.producers(range, edges);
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
        if self.dropped && self.uses == 0 {
            self.block = None;
            self.mirrors.clear();
        }
    }
}
