//! Turning requests into commands. Every edge case is settled here, above the back ends.

mod call;
mod copy;
mod fill;
mod launch;
mod transfer;
mod work;

use std::sync::Arc;

pub(crate) use call::check_device;
pub use call::{ArrayArgument, Call, Role, Source};
pub use launch::Indirect;
pub(crate) use work::Work;

use crate::driver::Space;
use crate::graph::{Access, Use, Worklist};
use crate::memory::Storage;
use crate::{Device, Event, Queue, Sharing, View};

/// Where a command is submitted, and what it follows besides the uses that it conflicts with.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    /// The queue.
    pub queue: &'a Arc<Queue>,
    /// Events to wait for. The failure of one fails the command.
    pub after: &'a [Event],
}

/// A view as one command uses it.
#[derive(Clone, Copy)]
struct Operand<'a> {
    view: View<'a>,
    access: Access,
    mirrored: bool,
}

impl<'a> Operand<'a> {
    /// The view, wherever the kernels of `device` would find it.
    fn on(device: &Arc<Device>, view: View<'a>, access: Access) -> Self {
        Self { view, access, mirrored: view.bytes() > 0 && view.storage.is_mirrored_on(device) }
    }

    fn space(&self) -> Space {
        if self.mirrored { Space::Device } else { self.view.storage.home.space }
    }
}

/// Whether the host has to do the copies of `storage` for `device`. A driver that shares its own
/// allocations with the host need not accept those of another context.
pub(crate) fn is_foreign(storage: &Storage, device: &Arc<Device>) -> bool {
    device.info().sharing == Sharing::Allocations && !Arc::ptr_eq(&storage.device, device)
}

/// Who runs a copy or a fill with operands in these spaces: a lane of `device`, which is
/// `compute_lane` unless it crosses the bus, or the host's own threads.
pub(crate) fn route<'a>(
    device: &'a Arc<Device>,
    compute_lane: usize,
    spaces: &[Space],
) -> (Option<&'a Arc<Device>>, usize) {
    let info = device.info();
    match spaces {
        [Space::Host] | [Space::Host, Space::Host] if info.sharing == Sharing::Discrete => {
            (None, 0)
        }
        [Space::Host, Space::Device] if info.copy_lanes > 0 => (Some(device), info.compute_lanes),
        [Space::Device, Space::Host] if info.copy_lanes > 0 => (Some(device), info.lanes() - 1),
        _ => (Some(device), compute_lane),
    }
}

impl Command<'_> {
    /// The lane of `device` that takes this queue's work, other than transfers.
    fn compute_lane(&self, device: &Device) -> usize {
        self.queue.lane % device.info().compute_lanes
    }

    /// Submits a command that does nothing but follow what it has to.
    fn submit_marker(&self, operands: &[Operand<'_>]) -> Event {
        self.submit((Some(&self.queue.device), self.queue.lane), Work::Marker, operands)
    }

    /// Enters a checked command in the graph, and takes it as far as it can go on this thread.
    fn submit(
        &self,
        (device, lane): (Option<&Arc<Device>>, usize),
        work: Work,
        operands: &[Operand<'_>],
    ) -> Event {
        let (node, membership) = self.queue.admit(device);
        let mut job = node.job.lock();
        (job.work, job.lane, job.membership) = (work, lane, Some(membership));
        self.after.iter().for_each(|event| job.edges.add(&event.0, true));
        for &Operand { view, access, mirrored } in operands {
            debug_assert!(view.bytes() > 0, "the history cannot record an empty use");
            let (storage, range) = (view.storage.clone(), view.range());
            storage.record(&node, &range, access, &mut job.edges);
            job.uses.push(Use { storage, range, access, mirrored });
        }
        let mut woken = Worklist::default();
        woken.advance(&node, &mut job);
        drop(job);
        woken.run();
        Event(node)
    }
}
