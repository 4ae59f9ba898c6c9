//! Where a stream's kernels record their faults.

use std::sync::{Arc, OnceLock};

use usm_language::chain::MOST_LINKS;
use usm_language::launch::FaultRecord;

use super::arrays::allocate_own;
use super::{Block, Device};
use crate::driver::{Location, STREAM_DEPTH, Sharing, Space, cpu};
use crate::support::Result;
use crate::support::sync::Mutex;

pub(crate) const RECORD: usize = size_of::<FaultRecord>();

/// The bytes of one command's records: it has one for each link of a chain.
const RECORDS: usize = MOST_LINKS * RECORD;

#[derive(Default)]
pub(crate) struct Faults {
    /// Records in host memory for each command in flight, all zero unless a kernel has faulted.
    /// With it, whether kernels can reach that.
    ring: OnceLock<(Location, bool)>,
    /// One command's in device memory, which are cleared before a command and copied to the ring after
    /// it. They serve kernels that cannot reach the ring, and replays, whose addresses are fixed.
    relay: OnceLock<Location>,
    /// The blocks of those two.
    pub(crate) blocks: Mutex<Vec<Arc<Block>>>,
}

impl Faults {
    /// The first record of a command, if the stream has ever been given a kernel.
    pub(crate) fn slot(&self, number: u64) -> Option<Location> {
        Some(self.ring.get()?.0.plus((number % STREAM_DEPTH) as usize * RECORDS))
    }

    pub(crate) fn relay(&self) -> Option<Location> {
        self.relay.get().copied()
    }

    /// Whether all kernels have to use the relay.
    pub(crate) fn is_out_of_reach(&self) -> bool {
        self.ring.get().is_some_and(|(_, is_reached)| !is_reached)
    }

    /// The block of a thread that lost the race is released at once.
    fn install<T>(&self, place: &OnceLock<T>, value: T, block: Arc<Block>) {
        let mut blocks = self.blocks.lock();
        if place.set(value).is_ok() {
            blocks.push(block);
        }
    }

    /// Takes one of a command's records, if a kernel has written it.
    ///
    /// # Safety
    ///
    /// The command is complete and not yet retired, and no other thread is taking its records. The
    /// link is one of at most [`MOST_LINKS`].
    pub(crate) unsafe fn take(&self, number: u64, link: usize) -> Option<FaultRecord> {
        // SAFETY: the slot is aligned host memory, and the command's own until it retires.
        let record =
            unsafe { &mut *self.slot(number)?.plus(link * RECORD).pointer::<FaultRecord>() };
        (record.site != 0).then(|| std::mem::take(record))
    }
}

/// Readies a stream for kernels, and perhaps for replays and printing. It may wait for memory, so
/// it is called before submission.
pub(crate) fn prepare_stream(
    device: &Arc<Device>,
    stream: usize,
    replays: bool,
    prints: bool,
) -> Result<()> {
    let faults @ Faults { ring, relay, .. } = &device.streams[stream].faults;
    if ring.get().is_none() {
        let bytes = STREAM_DEPTH as usize * RECORDS;
        let (block, is_drivers) = allocate_own(device, Space::Host, bytes)?;
        // SAFETY: the block is host memory of at least this size, and not yet shared.
        unsafe { cpu::bytes_mut(block.start(), bytes) }.fill(0);
        let is_reached = is_drivers && device.info().sharing != Sharing::Separate;
        faults.install(ring, (block.start(), is_reached), block);
    }
    if relay.get().is_none() && (replays || faults.is_out_of_reach()) {
        let (block, _) = allocate_own(device, Space::Device, RECORDS)?;
        faults.install(relay, block.start(), block);
    }
    if prints { device.streams[stream].printing.prepare(device) } else { Ok(()) }
}
