//! The ways to get data to a kernel and back.
//!
//! In each, the data starts and ends in the host memory that a program of that style would use.
//! Writing the input there and reading the result there belong to no phase.

use anyhow::Result;
use usm::prelude::*;

use super::workload::{self, Pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Strategy {
    PlainCopy,
    StagedCopy,
    PinnedCopy,
    HostInPlace,
    Shared,
}

impl Strategy {
    pub(super) const ALL: [Self; 5] =
        [Self::PlainCopy, Self::StagedCopy, Self::PinnedCopy, Self::HostInPlace, Self::Shared];

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::PlainCopy => "plain copy",
            Self::StagedCopy => "staged copy",
            Self::PinnedCopy => "pinned copy",
            Self::HostInPlace => "host in place",
            Self::Shared => "shared",
        }
    }

    /// Where its data lives, and what its upload and download are.
    pub(super) fn summary(self) -> &'static str {
        match self {
            Self::PlainCopy => "Vec <-> DeviceArray, copied by the driver alone",
            Self::StagedCopy => "Vec <-> DeviceArray, copied by several threads (the default)",
            Self::PinnedCopy => "HostArray <-> DeviceArray",
            Self::HostInPlace => "HostArray; nothing is copied, and the kernel reaches it there",
            Self::Shared => "SharedArray; upload is prefetch(), and download is read()",
        }
    }

    /// Whether it keeps a second copy of the data, in the device's memory.
    pub(super) fn has_device_copy(self, shared_is_mirrored: bool) -> bool {
        match self {
            Self::PlainCopy | Self::StagedCopy | Self::PinnedCopy => true,
            Self::HostInPlace => false,
            Self::Shared => shared_is_mirrored,
        }
    }
}

enum Arrays {
    Pageable(Vec<u32>, DeviceArray<u32>),
    Pinned(HostArray<u32>, DeviceArray<u32>),
    InPlace(HostArray<u32>),
    Shared(SharedArray<u32>),
}

/// One strategy's queue and arrays, at one size.
pub(super) struct Setup {
    queue: Queue,
    arrays: Arrays,
    /// What the data should be, after the launches so far.
    expected: Pattern,
}

impl Setup {
    pub(super) fn new(device: &Device, strategy: Strategy, bytes: usize) -> Result<Self> {
        let queue = Queue::builder(device).staging(strategy != Strategy::PlainCopy).build()?;
        let (q, len) = (&queue, bytes / size_of::<u32>());
        let arrays = match strategy {
            Strategy::PlainCopy | Strategy::StagedCopy => {
                Arrays::Pageable(vec![0; len], Array::zeroed(q, len)?)
            }
            Strategy::PinnedCopy => Arrays::Pinned(Array::zeroed(q, len)?, Array::zeroed(q, len)?),
            Strategy::HostInPlace => Arrays::InPlace(Array::zeroed(q, len)?),
            Strategy::Shared => Arrays::Shared(Array::zeroed(q, len)?),
        };
        Ok(Self { queue, arrays, expected: Pattern::new(0) })
    }

    /// Writes a new input on the host.
    pub(super) fn produce(&mut self, input: Pattern) -> Result<()> {
        match &mut self.arrays {
            Arrays::Pageable(host, _) => input.write(host),
            Arrays::Pinned(host, _) | Arrays::InPlace(host) => input.write(&mut host.write()?),
            Arrays::Shared(shared) => input.write(&mut shared.write()?),
        }
        self.expected = input;
        self.wait()
    }

    /// Starts to move the input to where the kernel will use it.
    pub(super) fn upload(&mut self) -> Result<()> {
        match &mut self.arrays {
            Arrays::Pageable(host, device) => self.queue.upload(host, device)?,
            Arrays::Pinned(host, device) => self.queue.copy(host, device)?,
            Arrays::InPlace(_) => return Ok(()),
            Arrays::Shared(shared) => self.queue.prefetch(shared)?,
        };
        Ok(())
    }

    /// Submits the kernel.
    pub(super) fn launch(&mut self) -> Result<()> {
        match &mut self.arrays {
            Arrays::Pageable(_, device) | Arrays::Pinned(_, device) => {
                workload::launch(&self.queue, device)?
            }
            Arrays::InPlace(host) => workload::launch(&self.queue, host)?,
            Arrays::Shared(shared) => workload::launch(&self.queue, shared)?,
        };
        self.expected = self.expected.advanced();
        Ok(())
    }

    /// Returns when the host can read the result as a slice.
    pub(super) fn download(&mut self) -> Result<()> {
        match &mut self.arrays {
            Arrays::Pageable(host, device) => self.queue.download(device, host)?,
            Arrays::Pinned(host, device) => {
                self.queue.copy(device, host)?;
                drop(host.read()?);
            }
            Arrays::InPlace(host) => drop(host.read()?),
            Arrays::Shared(shared) => drop(shared.read()?),
        }
        Ok(())
    }

    /// Waits for all that was submitted.
    pub(super) fn wait(&self) -> Result<()> {
        Ok(self.queue.wait()?)
    }

    /// Checks the downloaded result.
    pub(super) fn verify(&self) -> Result<()> {
        match &self.arrays {
            Arrays::Pageable(host, _) => self.expected.verify(host),
            Arrays::Pinned(host, _) | Arrays::InPlace(host) => self.expected.verify(&host.read()?),
            Arrays::Shared(shared) => self.expected.verify(&shared.read()?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_strategy_that_skips_its_upload_fails_verification() {
        let device = Device::select("host").unwrap();
        for strategy in [Strategy::PlainCopy, Strategy::StagedCopy, Strategy::PinnedCopy] {
            let mut setup = Setup::new(&device, strategy, 4096).unwrap();
            for (seed, uploads) in [(1, true), (2, false)] {
                setup.produce(Pattern::new(seed)).unwrap();
                if uploads {
                    setup.upload().unwrap();
                }
                setup.launch().unwrap();
                setup.download().unwrap();
                assert_eq!(setup.verify().is_ok(), uploads, "{strategy:?}");
            }
        }
    }
}
