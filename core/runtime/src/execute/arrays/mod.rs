//! Arrays: each joins the blocks of `memory` with a history of `graph`.

mod allocate;
mod buffer;
mod eviction;
mod host;
mod locked;
mod mirrors;
mod placement;
mod raw;
mod storage;
mod transfers;

pub(super) use allocate::{allocate_own, meet_limit, pending_in};
pub use buffer::{Buffer, View};
pub use host::HostAccess;
pub(crate) use locked::Locked;
pub(crate) use mirrors::has_room_for_mirrors;
pub(super) use mirrors::{Mirrors, bind, reserve_mirrors};
pub use raw::{allocate_raw, find_raw};
pub(crate) use raw::{raw_range, take_raw};
pub use storage::Kind;
pub(crate) use storage::{Home, Storage};
