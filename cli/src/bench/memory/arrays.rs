//! The strategies that use arrays.

use std::ops::Range;

use anyhow::Result;
use usm::prelude::*;

use super::{Memory, Pattern, Task};

pub(super) enum Layout {
    Pageable(Vec<u32>, DeviceArray<u32>),
    Pinned(HostArray<u32>, DeviceArray<u32>),
    InPlace(HostArray<u32>),
    Shared(SharedArray<u32>),
}

pub(super) struct Arrays {
    pub(super) queue: Queue,
    pub(super) layout: Layout,
}

impl Memory for Arrays {
    fn queue(&self) -> &Queue {
        &self.queue
    }

    fn edit(&mut self, change: &dyn Fn(&mut [u32])) -> Result<()> {
        match &mut self.layout {
            Layout::Pageable(host, _) => change(host),
            Layout::Pinned(host, _) | Layout::InPlace(host) => change(&mut host.write()?),
            Layout::Shared(shared) => change(&mut shared.write()?),
        }
        Ok(())
    }

    fn upload(&mut self, part: Range<usize>) -> Result<()> {
        let q = &self.queue;
        match &mut self.layout {
            Layout::Pageable(host, device) => {
                q.upload(&host[part.clone()], &mut device.slice_mut(part))?
            }
            Layout::Pinned(host, device) => {
                q.copy(&host.slice(part.clone()), &mut device.slice_mut(part))?
            }
            Layout::InPlace(_) => return Ok(()),
            Layout::Shared(shared) => q.prefetch(&shared.slice(part))?,
        };
        Ok(())
    }

    fn launch(&mut self, part: Range<usize>, task: Task<'_>) -> Result<()> {
        let q = &self.queue;
        match &mut self.layout {
            Layout::Pageable(_, device) | Layout::Pinned(_, device) => {
                task.on_array(q, device.slice_mut(part))?
            }
            Layout::InPlace(host) => task.on_array(q, host.slice_mut(part))?,
            Layout::Shared(shared) => task.on_array(q, shared.slice_mut(part))?,
        };
        Ok(())
    }

    fn download(&mut self, part: Range<usize>) -> Result<()> {
        let q = &self.queue;
        match &mut self.layout {
            Layout::Pageable(host, device) => {
                q.download(&device.slice(part.clone()), &mut host[part])?
            }
            Layout::Pinned(host, device) => {
                q.copy(&device.slice(part.clone()), &mut host.slice_mut(part))?;
            }
            Layout::InPlace(_) => {}
            Layout::Shared(shared) => drop(shared.slice(part).read()?),
        }
        Ok(())
    }

    fn settle(&mut self) -> Result<()> {
        // Some drivers mirror host arrays, and a guard is what brings those back.
        if let Layout::Pinned(host, _) | Layout::InPlace(host) = &self.layout {
            drop(host.read()?);
        }
        Ok(self.queue.wait()?)
    }

    fn verify(&self, expected: Pattern) -> Result<()> {
        match &self.layout {
            Layout::Pageable(host, _) => expected.verify(host),
            Layout::Pinned(host, _) | Layout::InPlace(host) => expected.verify(&host.read()?),
            Layout::Shared(shared) => expected.verify(&shared.read()?),
        }
    }
}
