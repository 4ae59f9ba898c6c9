//! Telling a strict test device what each access means, so that it can check them all.
//!
//! A driver sees addresses. To know that a copy of an array is stale, or that the host is touching
//! what a kernel has not finished with, it has to know of arrays and of the host too.

pub use usm_compiler::Store;

use super::{Location, Ticket};

/// An access to one range of one copy of an array.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// Tells the array from every other that the process has had.
    pub array: u64,
    /// Where the range starts in the array.
    pub offset: usize,
    /// Its length, which is not zero.
    pub bytes: usize,
    /// Where it starts in the copy that is touched.
    pub at: Location,
    /// What is done to it.
    pub effect: Effect,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Reads a copy, which has to be current.
    Read,
    /// Reads a current copy and writes it, which makes all others stale.
    Update,
    /// Writes a copy without reading it, which makes all others stale.
    Overwrite,
    /// Makes a stale copy current, with the data of another or with a new array's zeros.
    Refresh,
}

/// Checks the accesses to every array of which its device has the home or a mirror.
pub trait Auditor {
    /// A command of this device will make the access. It is said before the command's operations
    /// are handed over, and has no effect if the driver refuses one of those.
    fn command(&self, ticket: Ticket, touch: Touch);

    /// The host or another device is about to make the access. The runtime has seen every
    /// conflicting command of this device complete.
    fn elsewhere(&self, touch: Touch);

    /// A new mirror starts at `at`. It holds nothing current, whatever its block held before.
    fn fresh(&self, at: Location);

    /// Where the device's translations of kernels are kept, in place of the cache on disk.
    fn translations(&self) -> &dyn Store;
}
