//! Where a lane's kernels record their faults.

use std::sync::{Arc, OnceLock};

use usm_kernel::launch::FaultRecord;

use crate::driver::{LANE_DEPTH, Location, Space};
use crate::memory::Block;
use crate::sync::Mutex;
use crate::{Device, Result, Sharing};

pub(crate) const RECORD: usize = size_of::<FaultRecord>();

#[derive(Default)]
pub(crate) struct Faults {
    /// A record in host memory for each command in flight, all zero unless a kernel has faulted.
    ring: OnceLock<Location>,
    /// One record in device memory, which is cleared before a command and copied to the ring after
    /// it. It serves kernels that cannot reach the ring, and replays, whose addresses are fixed.
    relay: OnceLock<Location>,
    /// The blocks of those two.
    blocks: Mutex<Vec<Arc<Block>>>,
}

impl Faults {
    /// The record of a command, if the lane has ever been given a kernel.
    pub(crate) fn slot(&self, number: u64) -> Option<Location> {
        Some(self.ring.get()?.plus((number % LANE_DEPTH) as usize * RECORD))
    }

    pub(crate) fn relay(&self) -> Option<Location> {
        self.relay.get().copied()
    }

    /// Keeps the records for good, since a lost device may still write them.
    pub(crate) fn leak(&self) {
        self.blocks.lock().iter().for_each(|block| block.leak());
    }

    /// Gives up the records. The lane is idle, and takes no more commands.
    pub(crate) fn release(&self) {
        self.blocks.lock().clear();
    }

    /// The block of a thread that lost the race is released at once.
    fn install(&self, place: &OnceLock<Location>, block: Arc<Block>) {
        let mut blocks = self.blocks.lock();
        if place.set(block.start()).is_ok() {
            blocks.push(block);
        }
    }

    /// Takes what a command's kernels recorded, if anything.
    ///
    /// # Safety
    ///
    /// The command is complete and not yet retired, and no other thread is taking its record.
    pub(crate) unsafe fn take(&self, number: u64) -> Option<FaultRecord> {
        // SAFETY: the slot is aligned host memory, and the command's own until it retires.
        let record = unsafe { &mut *self.slot(number)?.pointer::<FaultRecord>() };
        (record.site != 0).then(|| std::mem::take(record))
    }
}

impl Device {
    /// Readies a lane for kernels, and perhaps for replays. It may wait for memory, so it is
    /// called before submission.
    pub(crate) fn prepare_lane(self: &Arc<Self>, lane: usize, for_replays: bool) -> Result<()> {
        let faults @ Faults { ring, relay, .. } = &self.lanes[lane].faults;
        if ring.get().is_none() {
            let bytes = LANE_DEPTH as usize * RECORD;
            let block = self.allocate(Space::Host, bytes, None)?.block;
            // SAFETY: the block is host memory of at least this size, and not yet shared.
            unsafe { crate::cpu::bytes_mut(block.start(), bytes) }.fill(0);
            faults.install(ring, block);
        }
        if relay.get().is_none() && (for_replays || self.info().sharing == Sharing::Separate) {
            faults.install(relay, self.allocate_own(RECORD)?);
        }
        Ok(())
    }
}
