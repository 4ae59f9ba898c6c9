//! The host's own uses of an array, which may not overtake a group either.

use super::listing;
use crate::execute::{HostAccess, View};
use crate::graph::Access;
use crate::support::Result;

impl<'a> View<'a> {
    /// Waits for the commands that write these bytes, and fails if one has.
    pub fn wait(&self) -> Result<()> {
        listing::check_access(*self, Access::Read)?;
        self.hold(Access::Read).map(drop)
    }

    /// Waits until the host may read these bytes. They stay as they are until a write is
    /// submitted. The array is host-visible.
    pub fn read_on_host(&self) -> Result<HostAccess<'a>> {
        listing::check_access(*self, Access::Read)?;
        self.bring_home(Access::Read)
    }

    /// Waits until the host may read and write these bytes.
    ///
    /// # Safety
    ///
    /// The view is exclusive, and the array is host-visible.
    pub unsafe fn write_on_host(&self) -> Result<HostAccess<'a>> {
        listing::check_access(*self, Access::Update)?;
        self.bring_home(Access::Update)
    }
}
