//! Keeping two lanes from using one buffer at once.
//!
//! The runtime lets commands on disjoint ranges of an allocation overlap. OpenCL leaves it undefined
//! what happens when one queue changes any part of a buffer that another is using.

use std::collections::HashMap;
use std::sync::Weak;

use opencl3::event::Event;
use smallvec::SmallVec;
use usm_kernel::ir::Type;
use usm_runtime::Result;
use usm_runtime::driver::{Location, Operation, Space};
use usm_runtime::sync::Mutex;

use crate::OpenCl;

/// The lane and the event of the last operation on each buffer, by the buffer's handle.
#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<usize, (usize, Weak<Event>)>>);

impl Turns {
    /// Calls `enqueue` once `lane` has been told to follow the other users of the operation's buffers.
    pub(crate) fn take(
        &self,
        device: &OpenCl,
        lane: usize,
        operation: &Operation<'_>,
        enqueue: impl FnOnce() -> Result<Weak<Event>>,
    ) -> Result<()> {
        let mut buffers = addresses(operation);
        buffers.retain_mut(|at| device.memory.buffer_at(*at).map(|buffer| *at = buffer).is_some());

        let mut last = self.0.lock();
        for (other, event) in buffers.iter().filter_map(|buffer| last.get(buffer)) {
            if *other != lane
                && let Some(event) = event.upgrade()
            {
                device.lanes[lane].follow_event(&device.lanes[*other], event)?;
            }
        }
        let event = enqueue()?;
        last.extend(buffers.into_iter().map(|buffer| (buffer, (lane, event.clone()))));
        Ok(())
    }

    pub(crate) fn forget(&self, buffer: usize) {
        self.0.lock().remove(&buffer);
    }
}

/// An address in each piece of device memory that an operation uses.
fn addresses(operation: &Operation<'_>) -> SmallVec<[usize; 8]> {
    let on_device = |at: &Location| (at.space == Space::Device).then_some(at.address);
    match operation {
        Operation::Copy { from, to, .. } => [from, to].into_iter().filter_map(on_device).collect(),
        Operation::Fill { to, .. } => on_device(to).into_iter().collect(),
        Operation::Launch(launch) => (launch.kernel.typed_inputs())
            .filter(|(_, ty)| matches!(ty, Type::Pointer(..)))
            .map(|(input, ty)| usize::from_ne_bytes(launch.arguments.input(input, ty.as_input())))
            .chain(launch.indirect.iter().filter_map(on_device))
            .collect(),
        Operation::Replay(_) => SmallVec::new(),
    }
}
