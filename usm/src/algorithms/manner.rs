//! Whether the algorithms on a queue are shaped for a CPU or for a GPU.

use crate::{Device, DeviceKind, Queue};

/// How the work-groups of an algorithm work together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// A CPU runs few work-groups at once, and far apart, so none waits for another. Each has one
    /// member, whose work is a plain loop.
    Serial,
    /// Work-groups are wide, and each waits a while for the totals of those just before it.
    Parallel,
    /// As `Parallel`, but every such wait is in vain. It is for tests.
    Stalled,
}

impl Manner {
    pub(crate) fn of(device: &Device) -> Self {
        if device.kind() == DeviceKind::Cpu { Self::Serial } else { Self::Parallel }
    }
}

/// The same queue, with another manner than its device's. It is for tests.
pub fn in_manner(queue: &Queue, manner: Manner) -> Queue {
    let mut queue = queue.clone();
    queue.manner = manner;
    queue
}
