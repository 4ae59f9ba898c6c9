//! The host's own access to arrays.

use std::ops::Range;

use super::storage::State;
use super::transfers::Planner;
use crate::driver::audit::Effect;
use crate::driver::cpu;
use crate::execute::{Edges, Storage, View, Worklist};
use crate::graph::Access;
use crate::memory::Place;
use crate::support::Result;

/// The host's hold on a range of an array, which no replay can then conflict with.
pub struct HostAccess<'a> {
    storage: &'a Storage,
    number: u64,
    start: usize,
}

impl<'a> HostAccess<'a> {
    /// The result takes the array's lock to drop. Unless it `is_lent` to the user, it lasts through
    /// the commands that the runtime itself submits under the same borrow.
    fn open(
        storage: &'a Storage,
        state: &mut State,
        range: Range<usize>,
        access: Access,
        is_lent: bool,
    ) -> Self {
        let start = storage.home().plus(range.start).address;
        Self { storage, number: state.guards.open(range, access.writes(), is_lent), start }
    }

    /// The first byte of the range.
    pub fn start<T>(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.start)
    }
}

impl Drop for HostAccess<'_> {
    fn drop(&mut self) {
        self.storage.state.lock().guards.close(self.number);
    }
}

impl<'a> View<'a> {
    /// Waits for the commands that the host's use of these bytes would conflict with, and keeps
    /// replays from making more. It fails if one that wrote them has failed.
    pub(crate) fn hold(&self, access: Access) -> Result<HostAccess<'a>> {
        let (range, mut earlier) = (self.range(), Edges::default());
        self.storage.place(None)?;
        let mut state = self.storage.lock_for(access);
        state.history.conflicts(&range, access, &mut earlier);
        state.inherited.iter().for_each(|node| earlier.add(node, false));
        let held = HostAccess::open(self.storage, &mut state, range, access, true);
        drop(state);
        earlier.result().map(|()| held)
    }

    /// Keeps replays away from these bytes, while a write of them is submitted in several parts.
    pub(crate) fn reserve(&self) -> HostAccess<'a> {
        let state = &mut self.storage.state.lock();
        HostAccess::open(self.storage, state, self.range(), Access::Overwrite, false)
    }

    /// As [`hold`](Self::hold), and then makes the home current. If the host writes, mirrors are stale
    /// from now on, so nothing is lost if the result is forgotten.
    pub(crate) fn bring_home(&self, access: Access) -> Result<HostAccess<'a>> {
        let held = self.acquire(access)?;
        if access.writes() {
            let mut state = self.storage.state.lock();
            state.check_writable()?;
            state.residency.assign(&self.range(), Place::Home, None);
        }
        let effect = if access.writes() { Effect::Update } else { Effect::Read };
        self.storage.announce(&self.range(), self.home(), effect, None);
        Ok(held)
    }

    fn acquire(&self, access: Access) -> Result<HostAccess<'a>> {
        let (storage, range) = (self.storage, self.range());
        assert!(storage.is_host_visible(), "the host cannot reach this array");
        let held = self.hold(access)?;

        let (mut transfers, mut arriving) = (Worklist::default(), Edges::default());
        let mut state = storage.state.lock();
        for blank in state.residency.claim_blanks(&range) {
            let at = storage.home().plus(blank.start);
            state.announce(storage, &blank, at, Effect::Refresh, None);
            // SAFETY: the bytes are in the home, and no command or guard has been given them: that
            // would have made a copy current. The block's earlier users have finished.
            cpu::fill(unsafe { cpu::bytes_mut(at, blank.len()) }, &[0]);
        }
        let mut planner =
            Planner { storage, state: &mut state, transfers: &mut transfers, wanted_by: None };
        planner.fetch(&range, Place::Home, &mut arriving);
        drop(state);
        transfers.run();
        arriving.result().map(|()| held)
    }

    /// Copies `data`, of this view's length, straight into the home, if the host can reach that
    /// and no command is using it. Says whether it did.
    ///
    /// # Safety
    ///
    /// The view is exclusive.
    pub(crate) unsafe fn try_overwrite(&self, data: &[u8]) -> bool {
        if !self.storage.is_host_visible() {
            return false;
        }
        let (range, mut busy) = (self.range(), Edges::default());
        let mut state = self.storage.lock_for(Access::Overwrite);
        state.conflicts_with_overwrite(&range, &mut busy);
        if !busy.is_empty() || state.check_writable().is_err() {
            return false;
        }
        state.history.clear(&range);
        state.residency.assign(&range, Place::Home, None);
        state.announce(self.storage, &range, self.home(), Effect::Overwrite, None);
        let _held = HostAccess::open(self.storage, &mut state, range, Access::Overwrite, true);
        drop(state);
        // SAFETY: no command uses these bytes, none can be submitted while the view is exclusive
        // and held, and eviction never writes to a home that is current.
        cpu::copy(data, unsafe { cpu::bytes_mut(self.home(), self.bytes()) });
        true
    }
}
