//! The strategies that use the driver's own shared allocation.

use std::hint::black_box;
use std::ops::Range;
use std::slice;

use anyhow::Result;
use usm::prelude::*;
use usm::raw::{self, Kind, Place};

use super::{Memory, Pattern, Task};

/// The elements in the smallest page that a driver migrates.
const PAGE: usize = 1024;

pub(super) struct DriverShared {
    /// It is in order, and no other queue uses the allocation.
    queue: Queue,
    start: Ptr<u32>,
    len: usize,
    prefetch: bool,
}

impl DriverShared {
    pub(super) fn new(device: &Device, len: usize, prefetch: bool) -> Result<Self> {
        let queue = Queue::builder(device).in_order(true).fusion(false).build()?;
        let this = Self { queue, start: raw::allocate(device, Kind::Shared, len)?, len, prefetch };
        // SAFETY: it is a new allocation of `len` elements, which nothing else knows of.
        unsafe { raw::to_host(this.start)?.write_bytes(0, len) };
        Ok(this)
    }

    /// The first element, once no command uses any.
    fn idle(&self) -> Result<*mut u32> {
        self.queue.wait()?;
        Ok(raw::to_host(self.start)?)
    }

    fn elements(&self) -> Result<&[u32]> {
        // SAFETY: `new` initialised them, no command uses them, and submitting one takes `&mut self`.
        Ok(unsafe { slice::from_raw_parts(self.idle()?, self.len) })
    }

    fn migrate(&self, part: Range<usize>, to: Place) -> Result<()> {
        if self.prefetch {
            raw::migrate(&self.queue, self.start.add(part.start), part.len(), to)?;
        }
        Ok(())
    }
}

impl Memory for DriverShared {
    fn queue(&self) -> &Queue {
        &self.queue
    }

    fn edit(&mut self, change: &dyn Fn(&mut [u32])) -> Result<()> {
        // SAFETY: as in `elements`, and `self` is borrowed exclusively.
        change(unsafe { slice::from_raw_parts_mut(self.idle()?, self.len) });
        Ok(())
    }

    fn upload(&mut self, part: Range<usize>) -> Result<()> {
        self.migrate(part, Place::Device)
    }

    fn launch(&mut self, part: Range<usize>, task: Task<'_>) -> Result<()> {
        assert!(part.end <= self.len);
        let start = self.start.add(part.start);
        // SAFETY: the queue is in order, the part was checked, and the host waits before each access.
        unsafe { task.on_pointer(&self.queue, start, part.len(), self.prefetch) }?;
        Ok(())
    }

    fn download(&mut self, part: Range<usize>) -> Result<()> {
        self.migrate(part, Place::Host)
    }

    fn settle(&mut self) -> Result<()> {
        // Pages that are still on the device come back when they are touched.
        black_box(self.elements()?.iter().step_by(PAGE).fold(0, |all, value| all ^ value));
        Ok(())
    }

    fn verify(&self, expected: Pattern) -> Result<()> {
        expected.verify(self.elements()?)
    }
}

impl Drop for DriverShared {
    fn drop(&mut self) {
        // SAFETY: only the queue's earlier commands use it. If this fails, the memory is only leaked.
        let _ = unsafe { raw::free_blocking(&self.queue, self.start) };
    }
}
