//! How the layers above are told what happens here.

use std::ops::Range;
use std::sync::OnceLock;

use super::{Node, NodeRef};
use crate::support::Result;
use crate::support::clock::Time;

/// Watches all devices. It is called under the runtime's locks.
pub(crate) trait Observer: Sync {
    /// Fails if it was asked for, and cannot do its job.
    fn check(&self) -> Result<()>;

    /// A command that used so many bytes has run: on its stream, or else on this thread. It had
    /// a fused kernel for each list of names, and made those calls of libraries.
    fn command(
        &self,
        node: &Node,
        span: &Range<Time>,
        bytes: usize,
        fused: &[Vec<String>],
        calls: &[&str],
    );

    /// A block of the device with this id was pending from `since` until now.
    fn pending(&self, device: u64, bytes: usize, since: Time, holders: &[NodeRef]);

    /// The process is ending.
    fn exit(&self);
}

/// It is set, if at all, before the first device is made.
pub(crate) static OBSERVER: OnceLock<&dyn Observer> = OnceLock::new();

pub(crate) fn observer() -> Option<&'static dyn Observer> {
    OBSERVER.get().copied()
}
