//! Finding memory: reuse, wait, trim, evict, and only then fail.

use std::sync::Arc;

use super::pool::{Grant, MemoryUsage, Pool};
use crate::driver::Space;
use crate::graph::{Phase, Use};
use crate::{Because, Device, Error, ErrorKind, Result, Sharing};

/// Rounds a request up so that similar sizes share blocks: by less than a quarter, and 2 MiB.
fn size_class(bytes: usize) -> Option<usize> {
    let step = (bytes.checked_next_power_of_two()? / 8).clamp(256, 2 << 20);
    bytes.checked_next_multiple_of(step)
}

impl Device {
    /// A block for a new array of `queue`. It waits for any work that no gate holds.
    pub(crate) fn allocate(
        self: &Arc<Self>,
        space: Space,
        bytes: usize,
        queue: Option<u64>,
    ) -> Result<Grant> {
        self.find_memory(space, bytes, queue, Phase::Free, &[])
    }

    /// A block for a mirror that one of `uses` needs. It waits only for work that has its memory,
    /// since the rest may be in line behind this very request.
    pub(super) fn allocate_mirror(self: &Arc<Self>, bytes: usize, uses: &[Use]) -> Result<Grant> {
        self.find_memory(Space::Device, bytes, None, Phase::Bound, uses)
    }

    /// A block of device memory, if one is to be had without waiting.
    pub(super) fn allocate_at_once(&self, bytes: usize) -> Option<Grant> {
        let (pool, bytes) = (self.pool(Space::Device), self.block_size(Space::Device, bytes).ok()?);
        pool.reuse(bytes, None).or_else(|| pool.grow(bytes).ok()?)
    }

    fn find_memory(
        self: &Arc<Self>,
        space: Space,
        bytes: usize,
        queue: Option<u64>,
        wait_from: Phase,
        keep: &[Use],
    ) -> Result<Grant> {
        let (pool, bytes) = (self.pool(space), self.block_size(space, bytes)?);
        // Where the device works on host memory, both pools draw on the same.
        let other = if space == Space::Host { Space::Device } else { Space::Host };
        let rival = (self.info().sharing > Sharing::Discrete).then(|| self.pool(other));
        let finish_one = |pool: &Pool| {
            let holders = pool.next_to_finish(wait_from);
            holders.iter().flatten().for_each(|node| node.wait());
            // The thread that dropped the array may not have let go of the block yet.
            std::thread::yield_now();
            holders.is_some()
        };
        loop {
            self.check()?;
            if let Some(grant) = pool.reuse(bytes, queue) {
                return Ok(grant);
            }
            // A system that overcommits never says that memory is short, so do not wait to be told.
            if pool.usage().pending > pool.slack() && finish_one(pool) {
                continue;
            }
            let before = pool.usage();
            match pool.grow(bytes) {
                Ok(Some(grant)) => return Ok(grant),
                Err(error) if error.kind() != ErrorKind::OutOfMemory => return Err(error),
                Err(_) if rival.is_some_and(|rival| finish_one(rival) || rival.trim()) => continue,
                Ok(None) | Err(_) => {}
            }
            let relieved = finish_one(pool)
                || pool.trim()
                || space == Space::Device && self.evict_one(keep)
                || pool.usage().total() < before.total()
                || pool.usage().pooled > 0;
            if !relieved {
                return Err(self.out_of_memory(space, bytes));
            }
        }
    }

    fn block_size(&self, space: Space, bytes: usize) -> Result<usize> {
        let most = self.info().max_allocation.min(self.pool(space).limit);
        if bytes > most {
            return Err(ErrorKind::OutOfMemory.because(format!(
                "cannot allocate {bytes} bytes for {}, whose largest allocation is {most} bytes; \
                 split the data over several arrays",
                self.name()
            )));
        }
        Ok(size_class(bytes).map_or(most, |class| class.min(most)))
    }

    fn out_of_memory(&self, space: Space, bytes: usize) -> Error {
        let MemoryUsage { live, pending, .. } = self.pool(space).usage();
        let memory = if space == Space::Host { "host" } else { "device" };
        let mut message = format!(
            "cannot allocate {bytes} bytes of {memory} memory for {}: arrays hold {live} bytes",
            self.name()
        );
        message += &match pending {
            0 => "; drop some, or use smaller ones".into(),
            _ => format!(
                ", and {pending} more are dropped but needed by commands that cannot start, such \
                 as those behind a closed gate; open it, or use smaller arrays"
            ),
        };
        ErrorKind::OutOfMemory.because(message)
    }
}

impl MemoryUsage {
    fn total(&self) -> usize {
        self.live + self.pending + self.pooled
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn classes_waste_little_and_keep_round_sizes() {
        let classes = [1, 257, 4096, 400_012, 16 << 20, (5 << 30) + 1].map(size_class);
        assert_eq!(classes, [256, 512, 4096, 458_752, 16 << 20, (5 << 30) + (2 << 20)].map(Some));
        assert_eq!(size_class(usize::MAX), None);
    }
}
