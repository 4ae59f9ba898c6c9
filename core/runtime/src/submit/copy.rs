//! Copies between arrays, and prefetches.

use std::sync::Arc;

use super::Command;
use super::operand::Operand;
use crate::execute::{Buffer, Device, Event, Kind, Runner, View, Work, is_foreign, route};
use crate::graph::Access;
use crate::support::Result;

/// The device whose own memory the view is in, if it is in any.
fn owner<'a>(view: &View<'a>) -> Option<&'a Arc<Device>> {
    (view.storage.kind == Kind::Device).then_some(&view.storage.device)
}

impl Command<'_> {
    /// Copies between arrays of any kinds and devices.
    ///
    /// # Safety
    ///
    /// `to` is [exclusive](View), and as long as `from`.
    pub unsafe fn copy(&self, from: View<'_>, to: View<'_>) -> Result<Event> {
        let uses = [(from, Access::Read), (to, Access::Overwrite)];
        self.check_listing(uses)?;
        if to.bytes() == 0 {
            return Ok(self.submit_marker("copy", &[]));
        }
        let (source, target) = (owner(&from), owner(&to));
        let device = source.or(target).unwrap_or(&self.queue.device);
        let mut stops = Vec::new();
        // No driver reaches another's memory, so the data goes through the host. And what the host
        // cannot reach is copied only to and from memory that its own driver accepts.
        let is_hidden = |view: View<'_>| !view.storage.is_host_visible();
        if target.is_some_and(|target| !Arc::ptr_eq(device, target))
            || is_hidden(from) && is_foreign(to.storage, device)
        {
            stops.push(Buffer::staging(device, from.bytes())?);
        }
        let last = stops.last().map_or(from, Buffer::view);
        if is_hidden(to) && is_foreign(last.storage, to.device()) {
            stops.push(Buffer::staging(to.device(), from.bytes())?);
        }
        if stops.is_empty() {
            let (runner, work, operands) = self.plan_copy(device, from, to);
            return self.submit_fusible(runner, work, &operands);
        }
        self.admit(uses)?;

        let path =
            Vec::from_iter([from].into_iter().chain(stops.iter().map(Buffer::view)).chain([to]));
        let leg = |ends: &[View<'_>]| {
            let device = owner(&ends[0]).or(owner(&ends[1])).unwrap_or(ends[1].device());
            let (runner, work, operands) = self.plan_copy(device, ends[0], ends[1]);
            self.submit(runner, work, &operands)
        };
        let parts = Vec::from_iter(path.windows(2).map(leg));
        let first = if self.queue.options.profiling { 0 } else { parts.len() - 1 };
        Ok(self.join("copy", &parts[first..]))
    }

    fn plan_copy<'v>(
        &self,
        device: &'v Arc<Device>,
        from: View<'v>,
        to: View<'v>,
    ) -> (Runner<'v>, Work, [Operand<'v>; 2]) {
        let mut operands = [Operand::on(device, from, Access::Read), Operand::target(device, to)];
        let work = Work::Copy { bytes: to.bytes() };
        if is_foreign(from.storage, device) || is_foreign(to.storage, device) {
            return (
                (None, 0),
                work,
                operands.map(|operand| Operand { mirrored: false, ..operand }),
            );
        }
        // A source that the device has never used is read at home, which needs no memory.
        operands[0].mirrored &= from.storage.has_mirror_on(device);
        let runner =
            route(device, self.compute_stream(device), &operands.map(|operand| operand.space()));
        (runner, work, operands)
    }

    /// Moves a shared array to the queue's device ahead of its use. Other kinds stay where they are.
    pub fn prefetch(&self, view: View<'_>) -> Result<Event> {
        self.admit([(view, Access::Read)])?;
        let device = self.device_for(view);
        let operand = Operand { access: Access::Read, ..Operand::target(device, view) };
        let operands = (view.bytes() > 0).then_some(operand);
        let runner = (Some(device), self.compute_stream(device));
        Ok(self.submit(runner, Work::Marker("prefetch"), operands.as_slice()))
    }
}
