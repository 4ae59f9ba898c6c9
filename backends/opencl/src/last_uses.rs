//! Keeping two streams from using one allocation at once.
//!
//! The runtime lets commands on disjoint ranges of an allocation overlap. OpenCL leaves it undefined
//! what happens when one queue changes any part of a buffer, or of a coarse-grained block, that
//! another is using.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use usm_ir::Type;
use usm_runtime::Result;
use usm_runtime::driver::{Allocation, Location, Operation, Space};
use usm_runtime::sync::Mutex;

use crate::stream::{Serial, Stream};

/// An operation, and its stream.
type LastUse = (usize, Serial);

/// The last operation on each allocation of device memory, by its first address.
#[derive(Default)]
pub(crate) struct LastUses(Mutex<BTreeMap<usize, LastUse>>);

impl LastUses {
    pub(crate) fn admit(&self, allocation: &Allocation) {
        if allocation.space == Space::Device {
            self.0.lock().insert(allocation.address, LastUse::default());
        }
    }

    pub(crate) fn forget(&self, allocation: &Allocation) {
        if allocation.space == Space::Device {
            self.0.lock().remove(&allocation.address);
        }
    }

    /// Calls `enqueue` once `stream` has been told to follow the other users of some memory.
    pub(crate) fn follow(
        &self,
        streams: &[Stream],
        stream: usize,
        addresses: Addresses,
        enqueue: impl FnOnce() -> Result<Serial>,
    ) -> Result<()> {
        let mut last = self.0.lock();
        for (_, &(other, serial)) in addresses.iter().filter_map(|at| last.range(..=at).next_back())
        {
            if other != stream {
                streams[stream].follow_operation(&streams[other], serial)?;
            }
        }
        let serial = enqueue()?;
        for at in addresses {
            if let Some((_, last_use)) = last.range_mut(..=at).next_back() {
                *last_use = (stream, serial);
            }
        }
        Ok(())
    }
}

/// An address in each piece of device memory that an operation uses. That of an empty array is
/// zero, which comes before every allocation.
pub(crate) type Addresses = SmallVec<[usize; 8]>;

pub(crate) fn on_device(at: &Location) -> Option<usize> {
    (at.space == Space::Device).then_some(at.address)
}

pub(crate) fn addresses(operation: &Operation<'_>) -> Addresses {
    match operation {
        Operation::Copy { from, to, .. } => [from, to].into_iter().filter_map(on_device).collect(),
        Operation::Fill { to, .. } => on_device(to).into_iter().collect(),
        Operation::Launch(launch) => (launch.kernel.typed_inputs())
            .filter(|(_, ty)| matches!(ty, Type::Pointer(..)))
            .map(|(input, ty)| usize::from_ne_bytes(launch.arguments.input(input, ty.as_input())))
            .chain(launch.indirect.iter().filter_map(on_device))
            .collect(),
        Operation::Multiply(_) | Operation::Replay(_) => SmallVec::new(),
    }
}
