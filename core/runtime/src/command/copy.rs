//! Copies between arrays, and prefetches.

use std::sync::Arc;

use super::{Command, Operand, Work, is_foreign, route};
use crate::graph::Access;
use crate::{Buffer, Device, Event, Kind, Result, View};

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
        if to.bytes() == 0 {
            return Ok(self.submit_marker("copy", &[]));
        }
        Ok(match (owner(&from), owner(&to)) {
            // No driver reaches another's memory, so the data goes through the host.
            (Some(source), Some(target)) if !Arc::ptr_eq(source, target) => {
                let stop = Buffer::staging(source, from.bytes())?;
                let parts = [
                    self.copy_on(source, from, stop.view()),
                    self.copy_on(target, stop.view(), to),
                ];
                self.join("copy", &parts[usize::from(!self.queue.options.profiling)..])
            }
            (source, target) => {
                self.copy_on(source.or(target).unwrap_or(&self.queue.device), from, to)
            }
        })
    }

    fn copy_on(&self, device: &Arc<Device>, from: View<'_>, to: View<'_>) -> Event {
        let mut operands = [Operand::on(device, from, Access::Read), Operand::target(device, to)];
        let work = Work::Copy { bytes: to.bytes() };
        if is_foreign(from.storage, device) || is_foreign(to.storage, device) {
            return self.submit(
                (None, 0),
                work,
                &operands.map(|operand| Operand { mirrored: false, ..operand }),
            );
        }
        // A source that the device has never used is read at home, which needs no memory.
        operands[0].mirrored &= from.storage.has_mirror_on(device);
        let runner =
            route(device, self.compute_lane(device), &operands.map(|operand| operand.space()));
        self.submit(runner, work, &operands)
    }

    /// Moves a shared array to the queue's device ahead of its use. Other kinds stay where they are.
    pub fn prefetch(&self, view: View<'_>) -> Event {
        let device = self.device_for(view);
        let operand = Operand { access: Access::Read, ..Operand::target(device, view) };
        let operands = (view.bytes() > 0).then_some(operand);
        self.submit(
            (Some(device), self.compute_lane(device)),
            Work::Marker("prefetch"),
            operands.as_slice(),
        )
    }
}
