//! What each strategy does at each point of a workload.
//!
//! The data starts and ends in the host memory that a program of that style would use.

mod arrays;
mod driver;

use std::ops::Range;

use anyhow::Result;
use usm::{Array, Device, Queue};

use super::kernels::Task;
use super::pattern::Pattern;
use super::strategy::Strategy;
use arrays::{Arrays, Layout};
use driver::DriverShared;

/// One strategy's queue and data.
pub(super) trait Memory {
    fn queue(&self) -> &Queue;

    /// Changes the data on the host.
    fn edit(&mut self, change: &dyn Fn(&mut [u32])) -> Result<()>;

    /// Starts to move a part to where a kernel will use it.
    fn upload(&mut self, part: Range<usize>) -> Result<()>;

    fn launch(&mut self, part: Range<usize>, task: Task<'_>) -> Result<()>;

    /// Moves a part back, or starts to.
    fn download(&mut self, part: Range<usize>) -> Result<()>;

    /// Returns when the host can read all that was downloaded, at full speed.
    fn settle(&mut self) -> Result<()>;

    /// Checks the data on the host.
    fn verify(&self, expected: Pattern) -> Result<()>;
}

pub(super) fn allocate(device: &Device, strategy: Strategy, len: usize) -> Result<Box<dyn Memory>> {
    // Each launch has to be a pass over the memory.
    let queue =
        Queue::builder(device).staging(strategy != Strategy::PlainCopy).fusion(false).build()?;
    let q = &queue;
    let layout = match strategy {
        Strategy::PlainCopy | Strategy::StagedCopy => {
            let mut host = Vec::new();
            host.try_reserve_exact(len)?;
            host.resize(len, 0);
            Layout::Pageable(host, Array::zeroed(q, len)?)
        }
        Strategy::PinnedCopy => Layout::Pinned(Array::zeroed(q, len)?, Array::zeroed(q, len)?),
        Strategy::HostInPlace => Layout::InPlace(Array::zeroed(q, len)?),
        Strategy::Shared => Layout::Shared(Array::zeroed(q, len)?),
        Strategy::DriverShared | Strategy::DriverPrefetch => {
            let prefetch = strategy == Strategy::DriverPrefetch;
            return Ok(Box::new(DriverShared::new(device, len, prefetch)?));
        }
    };
    Ok(Box::new(Arrays { queue, layout }))
}
