//! The host's own access to arrays.

use super::residency::{Place, Planner};
use super::{HostAccess, View};
use crate::audit::Effect;
use crate::graph::{Access, Edges, Worklist};
use crate::{Result, cpu, listing};

impl<'a> View<'a> {
    /// Waits for the commands that the host's use of these bytes would conflict with, and keeps
    /// replays from making more. It fails if one that wrote them has failed.
    pub(crate) fn hold(&self, access: Access) -> Result<HostAccess<'a>> {
        listing::check_access(*self, access)?;
        let (range, mut earlier) = (self.range(), Edges::default());
        let mut state = self.storage.state.lock();
        state.history.conflicts(&range, access, &mut earlier);
        state.inherited.iter().for_each(|node| earlier.add(node, false));
        let held = state.guards.open(self.storage, range, access);
        drop(state);
        earlier.result().map(|()| held)
    }

    /// Keeps replays away from these bytes, while a write of them is submitted in several parts.
    pub(crate) fn reserve(&self) -> HostAccess<'a> {
        let held =
            self.storage.state.lock().guards.open(self.storage, self.range(), Access::Overwrite);
        held.keep()
    }

    /// Waits for the commands that write these bytes, and fails if one has.
    pub fn wait(&self) -> Result<()> {
        self.hold(Access::Read).map(drop)
    }

    /// Waits until the host may read these bytes. They stay as they are until a write is
    /// submitted. The array is host-visible.
    pub fn read_on_host(&self) -> Result<HostAccess<'a>> {
        let held = self.acquire(Access::Read)?;
        self.storage.announce(&self.range(), self.home(), Effect::Read, None);
        Ok(held)
    }

    /// Waits until the host may read and write these bytes. Mirrors are stale from now on, so
    /// nothing is lost if the result is forgotten.
    ///
    /// # Safety
    ///
    /// The view is exclusive, and the array is host-visible.
    pub unsafe fn write_on_host(&self) -> Result<HostAccess<'a>> {
        let held = self.acquire(Access::Update)?;
        let mut state = self.storage.state.lock();
        state.check_writable()?;
        state.residency.assign(&self.range(), Place::Home, None);
        state.announce(self.storage, &self.range(), self.home(), Effect::Update, None);
        drop(state);
        Ok(held)
    }

    fn acquire(&self, access: Access) -> Result<HostAccess<'a>> {
        let (storage, range) = (self.storage, self.range());
        assert!(storage.is_host_visible(), "the host cannot reach this array");
        let held = self.hold(access)?;

        let (mut transfers, mut arriving) = (Worklist::default(), Edges::default());
        let mut state = storage.state.lock();
        for blank in state.residency.claim_blanks(&range) {
            let at = storage.home.plus(blank.start);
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
        let mut state = self.storage.state.lock();
        state.conflicts_with_overwrite(&range, &mut busy);
        if !busy.is_empty() || state.check_writable().is_err() {
            return false;
        }
        state.history.clear(&range);
        state.residency.assign(&range, Place::Home, None);
        state.announce(self.storage, &range, self.home(), Effect::Overwrite, None);
        let _held = state.guards.open(self.storage, range, Access::Overwrite);
        drop(state);
        // SAFETY: no command uses these bytes, none can be submitted while the view is exclusive
        // and held, and eviction never writes to a home that is current.
        cpu::copy(data, unsafe { cpu::bytes_mut(self.home(), self.bytes()) });
        true
    }
}
