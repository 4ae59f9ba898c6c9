//! The forms that the commonest algorithms take on the host: plain loops over slices, which rustc vectorises.
//!
//! A work-item has a *tile* of consecutive elements, and shares nothing while it runs. So there is no local
//! memory and no barrier, and what a tile needs from the others comes from the launch before.

pub(super) mod histogram;
pub(super) mod scan;
pub(super) mod select;
pub(super) mod sum;

use super::Manner;
use crate::CommandGroup;

/// Whether a group is to take these forms.
pub(super) fn suits(group: &CommandGroup) -> bool {
    group.queue.manner == Manner::Serial && group.queue.device().backend() == "host"
}
