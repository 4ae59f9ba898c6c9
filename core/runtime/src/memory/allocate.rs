//! Finding memory: reuse, wait, trim, evict, and only then fail.

use std::sync::Arc;

use super::pool::{Grant, Pool, Purpose};
use super::{Block, MemoryUsage, Statistics, Storage};
use crate::driver::{RawKind, Request, Space};
use crate::graph::{NodeRef, Phase, check_wait, names, wait_with_patience};
use crate::sync::thread;
use crate::{Because, Device, Error, ErrorKind, Event, Result, Sharing};

/// Rounds a request up so that similar sizes share blocks: by less than a quarter, and 2 MiB.
fn size_class(bytes: usize) -> Option<usize> {
    let step = (bytes.checked_next_power_of_two()? / 8).clamp(256, 2 << 20);
    bytes.checked_next_multiple_of(step)
}

/// Waits for the users of one pending block that have all reached `phase`, which is past `Tasked`.
/// Says whether there was such a block.
fn finish_one(pool: &Pool, phase: Phase) -> bool {
    let holders = pool.next_to_finish(phase);
    holders.iter().flatten().for_each(|node| node.wait());
    // The thread that dropped the array may not have let go of the block yet.
    thread::yield_now();
    holders.is_some()
}

/// As [`finish_one`], for a block that is held by host tasks, or by what follows them.
fn finish_tasked(pool: &Pool, insists: bool) -> bool {
    let can_end = |holders: &Vec<NodeRef>| {
        holders.iter().all(|node| node.phase() >= Phase::Tasked) && check_wait(holders).is_ok()
    };
    let holders = pool.pending().into_iter().map(|(_, holders)| holders).find(can_end);
    holders.is_some_and(|holders| wait_with_patience(&holders, insists))
}

impl Device {
    /// What the device's own memory is used for.
    pub fn memory(&self) -> MemoryUsage {
        self.pool(Space::Device).usage()
    }

    /// What has happened to the device's own memory.
    pub fn statistics(&self) -> Statistics {
        self.mirrors.traffic.beside(self.pool(Space::Device).statistics())
    }

    /// Each pending block of the device's own memory: its size, and the commands that hold it.
    pub fn pending_blocks(&self) -> Vec<(usize, Vec<Event>)> {
        let blocks = self.pool(Space::Device).pending().into_iter();
        blocks.map(|(bytes, holders)| (bytes, holders.into_iter().map(Event).collect())).collect()
    }

    /// Bounds the device's own memory, and gets as near to that bound as it can now.
    pub fn set_memory_limit(self: &Arc<Self>, bytes: usize) {
        let pool = self.pool(Space::Device);
        pool.set_limit(bytes);
        while pool.is_over_limit()
            && (pool.trim() || finish_one(pool, Phase::Free) || self.evict_one(&[]))
        {}
    }

    /// Returns all pooled memory to the driver, and waits until it has taken it.
    pub fn trim(&self) {
        self.pool(Space::Device).trim();
        self.pool(Space::Host).trim();
    }

    /// A block for a new array of `queue`. It waits for any work that no gate holds, but for a
    /// host task only a few seconds.
    pub(crate) fn allocate(
        self: &Arc<Self>,
        space: Space,
        bytes: usize,
        queue: Option<u64>,
    ) -> Result<Grant> {
        self.find_memory(space, bytes, Purpose::Array(queue), Phase::Tasked, &[])
    }

    /// A block for a mirror, which has to be installed next. For a command that `uses` these, it
    /// waits only for work that has its memory, since the rest may be in line behind this request.
    pub(super) fn allocate_mirror(
        self: &Arc<Self>,
        bytes: usize,
        uses: Option<&[Arc<Storage>]>,
    ) -> Result<Grant> {
        let wait_from = if uses.is_some() { Phase::Bound } else { Phase::Tasked };
        self.find_memory(Space::Device, bytes, Purpose::Mirror, wait_from, uses.unwrap_or_default())
    }

    /// A block for a mirror, if one is to be had without waiting.
    pub(super) fn allocate_at_once(&self, bytes: usize) -> Option<Grant> {
        let (pool, bytes) = (self.pool(Space::Device), self.block_size(Space::Device, bytes).ok()?);
        pool.reuse(bytes, Purpose::Mirror).or_else(|| pool.grow(bytes, Purpose::Mirror).ok()?)
    }

    /// A block for a raw allocation. Only one of the device's kind counts as the device's own memory.
    pub(super) fn allocate_for(self: &Arc<Self>, request: Request) -> Result<Arc<Block>> {
        let space = if request.kind == RawKind::Device { Space::Device } else { Space::Host };
        Ok(self.find_memory(space, request.bytes, Purpose::Raw(request), Phase::Tasked, &[])?.block)
    }

    /// A few bytes of device memory for the runtime itself, which the limit does not count.
    pub(crate) fn allocate_own(self: &Arc<Self>, bytes: usize) -> Result<Arc<Block>> {
        let grant = match self.own_pool.grow(bytes, Purpose::Array(None)) {
            Ok(Some(grant)) => grant,
            Err(error) if error.kind() != ErrorKind::OutOfMemory => return Err(error),
            _ => self.allocate(Space::Device, bytes, None)?,
        };
        Ok(grant.block)
    }

    fn find_memory(
        self: &Arc<Self>,
        space: Space,
        bytes: usize,
        purpose: Purpose,
        wait_from: Phase,
        keep: &[Arc<Storage>],
    ) -> Result<Grant> {
        let (pool, bytes) = (self.pool(space), self.block_size(space, bytes)?);
        // Where the device works on host memory, both pools draw on the same.
        let other = if space == Space::Host { Space::Device } else { Space::Host };
        let rival = (self.info().sharing > Sharing::Discrete).then(|| self.pool(other));
        let (unaided, waits_for_tasks) = (wait_from.max(Phase::Free), wait_from == Phase::Tasked);
        loop {
            self.check()?;
            let outset = pool.outset();
            let MemoryUsage { live, pending, .. } = outset.usage;
            // What is in line for mirrors comes first, unless this is such a request.
            let room = pool.limit().saturating_sub(live + pending).saturating_sub(bytes);
            if space == Space::Device
                && waits_for_tasks
                && let Some(earlier) = self.mirrors.claims.exceeding(room, wait_from)
                && wait_with_patience(&[earlier], false)
            {
                continue;
            }
            if let Some(grant) = pool.reuse(bytes, purpose) {
                return Ok(grant);
            }
            // A system that overcommits never says that memory is short, so do not wait to be told.
            if pending > pool.slack()
                && (finish_one(pool, unaided) || waits_for_tasks && finish_tasked(pool, false))
            {
                continue;
            }
            match pool.grow(bytes, purpose) {
                Ok(Some(grant)) => return Ok(grant),
                Err(error) if error.kind() != ErrorKind::OutOfMemory => return Err(error),
                Err(_) if rival.is_some_and(|rival| finish_one(rival, unaided) || rival.trim()) => {
                    continue;
                }
                Ok(None) | Err(_) => {}
            }
            let relieved = finish_one(pool, unaided)
                || pool.trim()
                || space == Space::Device && self.evict_one(keep)
                || waits_for_tasks && finish_tasked(pool, true);
            if !relieved && !pool.has_moved(&outset, unaided) {
                return Err(self.out_of_memory(space, bytes));
            }
            thread::yield_now();
        }
    }

    /// The size of the block that a mirror of the array takes.
    pub(super) fn mirror_block(&self, storage: &Storage) -> usize {
        size_class(self.mirror_size(storage)).unwrap_or(usize::MAX)
    }

    fn block_size(&self, space: Space, bytes: usize) -> Result<usize> {
        let (largest, limit) = (self.info().max_allocation, self.pool(space).limit());
        let most = largest.min(limit);
        if bytes > most {
            let bound = if limit < largest { "memory limit" } else { "largest allocation" };
            return Err(ErrorKind::OutOfMemory.because(format!(
                "cannot allocate {bytes} bytes for {}, whose {bound} is {most} bytes; split the \
                 data over several arrays",
                self.name()
            )));
        }
        Ok(size_class(bytes).map_or(most, |class| class.min(most)))
    }

    fn out_of_memory(&self, space: Space, bytes: usize) -> Error {
        let pool = self.pool(space);
        let (MemoryUsage { live, pending, .. }, limit) = (pool.usage(), pool.limit());
        let memory = if space == Space::Host { "host" } else { "device" };
        let mut message = format!(
            "cannot allocate {bytes} bytes of {memory} memory for {}, whose limit is {limit}: \
             arrays hold {live} bytes",
            self.name()
        );
        let holders: Vec<_> = pool.pending().into_iter().flat_map(|(_, holders)| holders).collect();
        let (reason, remedy) = match holders.iter().map(|node| node.phase()).min() {
            None => {
                return ErrorKind::OutOfMemory
                    .because(message + "; drop some, or use smaller ones");
            }
            Some(Phase::Held) => ("are behind a closed gate", "open it, or use smaller arrays"),
            Some(Phase::Tasked) => ("need a host task", "let it end first, or use smaller arrays"),
            Some(_) => ("have not started", "use smaller arrays"),
        };
        let holders = names(&holders);
        message += &format!(
            ", and {pending} more are dropped but held by commands that {reason} ({holders}); {remedy}"
        );
        ErrorKind::OutOfMemory.because(message)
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
