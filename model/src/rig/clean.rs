//! Checks that nothing is left of a program.

use std::time::{Duration, Instant};

use usm_language::chain::MOST_LINKS;
use usm_language::launch::FaultRecord;
use usm_runtime::driver::STREAM_DEPTH;

use super::{Member, Rig};
use crate::rules::BLOCK;

/// How long the runtime's own threads are given to finish something.
const PATIENCE: Duration = Duration::from_secs(10);

/// For faults, a stream may keep one record on the device, and a ring of them on the host.
const RECORD: usize = MOST_LINKS * size_of::<FaultRecord>();
const RING: usize = STREAM_DEPTH as usize * RECORD;

/// The ordinary block that a stream takes if its record is refused.
const SUBSTITUTE: usize = RECORD.next_multiple_of(BLOCK);

/// The most blocks that one command of a program has.
const MOST_BLOCKS: usize = 12;

/// Tries a check until it passes, for as long as a background thread may need.
pub(crate) fn eventually(mut check: impl FnMut() -> Result<(), String>) -> Result<(), String> {
    let start = Instant::now();
    loop {
        match check() {
            Err(_) if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_micros(100)),
            result => return result,
        }
    }
}

impl Rig {
    /// Checks that the runtime lets go of everything unaided, once a program has, and that a trim
    /// then returns it all to the drivers.
    pub(crate) fn check_clean(&self) -> Result<(), String> {
        eventually(|| (0..self.members.len()).try_for_each(|index| self.check_released(index)))?;
        eventually(|| (0..self.members.len()).try_for_each(|index| self.check_trimmed(index)))
    }

    /// The bytes that a device may keep because a record was refused.
    fn substitute(&self, index: usize) -> usize {
        if self.ledger.iter().any(|ledger| ledger.has_refused(index, RECORD)) {
            SUBSTITUTE
        } else {
            0
        }
    }

    fn check_released(&self, index: usize) -> Result<(), String> {
        let device = self.device(index);
        match device.memory() {
            usage if usage.live <= self.substitute(index) && usage.pending == 0 => Ok(()),
            usage => Err(format!("d{index} still has {usage:?}: {:?}", device.pending_blocks())),
        }
    }

    fn check_trimmed(&self, index: usize) -> Result<(), String> {
        let Member { device, driver, simulated } = &self.members[index];
        device.trim();
        let usage = device.memory();
        if usage.pooled > 0 {
            return Err(format!("d{index} has {usage:?} after a trim"));
        }
        let Some(counts) = simulated.as_ref().map(|own| own.counts()) else { return Ok(()) };
        let is_lost = |member: &Member| member.simulated.iter().any(|own| own.is_dead());
        let lost: Vec<_> = self.members.iter().map(is_lost).collect();
        let (streams, substitutes) = (driver.info().compute_streams, usage.live / SUBSTITUTE);
        let is_clean = if let (Some(ledger), true) = (&self.ledger, lost.contains(&true)) {
            let idle = ledger.idle_blocks(index, &lost);
            let count = |bytes| idle.iter().filter(|&&own| own == bytes).count().min(streams);
            let allowed = count(RING) + count(RECORD) + substitutes;
            idle.len() <= allowed + MOST_BLOCKS * ledger.unannounced(&lost)
        } else {
            let on_device = counts.device_bytes.saturating_sub(usage.live);
            let (rings, records) = (counts.host_bytes / RING, on_device / RECORD);
            rings.max(records) <= streams
                && (rings * RING, records * RECORD) == (counts.host_bytes, on_device)
                && rings + records + substitutes == counts.allocations
        };
        if is_clean && (lost[index] || counts.commands_in_flight == 0) {
            return Ok(());
        }
        Err(format!("d{index} leaks: {counts:?}"))
    }
}
