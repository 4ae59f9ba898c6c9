//! Operations, in a form that outlives the call that gave them.

use std::sync::Arc;

use smallvec::SmallVec;
use usm_runtime::driver::{Location, Operation, Space};
use usm_runtime::{Info, Result, Sharing, cpu};

use crate::Logged;
use crate::conflicts::overlap;
use crate::kernel::Launch;
use crate::violation::{Verdict, promise};

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a box would cost every launch an allocation")]
pub(crate) enum Task {
    Copy { from: Location, to: Location, bytes: usize },
    Fill { to: Location, pattern: SmallVec<[u8; 16]>, bytes: usize },
    Launch(Launch),
}

/// What `Driver::record` returns.
pub(crate) struct Recording(pub(crate) Arc<[Task]>);

impl Task {
    /// Keeps any operation but a replay.
    pub(crate) fn new(operation: Operation<'_>) -> Result<Self> {
        match operation {
            Operation::Copy { from, to, bytes } => Ok(Self::Copy { from, to, bytes }),
            Operation::Fill { to, pattern, bytes } => {
                Ok(Self::Fill { to, pattern: pattern.into(), bytes })
            }
            Operation::Launch(launch) => Launch::new(&launch).map(Self::Launch),
            Operation::Multiply(_) | Operation::Replay(_) => Err(Operation::foreign()),
        }
    }

    pub(crate) fn logged(&self) -> Logged {
        match *self {
            Self::Copy { from, to, bytes } => match (from.space, to.space) {
                (Space::Host, Space::Device) => Logged::ToDevice(bytes),
                (Space::Device, Space::Host) => Logged::ToHost(bytes),
                _ => Logged::Within(bytes),
            },
            Self::Fill { bytes, .. } => Logged::Fill(bytes),
            Self::Launch(ref launch) => Logged::Launch(launch.program.name),
        }
    }

    /// Checks what does not depend on the state of the device.
    pub(crate) fn check_form(&self, info: &Info) -> Verdict {
        let has_own_memory = info.sharing <= Sharing::Discrete;
        match *self {
            Self::Copy { from, to, bytes } => {
                let span = |at: Location| at.address..at.address.saturating_add(bytes);
                promise!(bytes > 0, "a copy is empty");
                promise!(!overlap(&span(from), &span(to)), "the ends of a copy overlap");
                promise!(
                    !has_own_memory || [from.space, to.space].contains(&Space::Device),
                    "a copy is from host memory to host memory"
                );
            }
            Self::Fill { to, ref pattern, bytes } => {
                let (width, most) = (pattern.len(), info.max_fill_pattern);
                promise!(bytes > 0, "a fill is empty");
                promise!(
                    width.is_power_of_two() && width <= most,
                    "a fill's pattern has {width} bytes, and not a power of two up to {most}"
                );
                promise!(
                    to.address.is_multiple_of(width) && bytes.is_multiple_of(width),
                    "a fill of {bytes} bytes at {:#x} is not aligned to its pattern of {width}",
                    to.address
                );
                promise!(!has_own_memory || to.space == Space::Device, "a fill is of host memory");
            }
            Self::Launch(ref launch) => launch.check_form(info)?,
        }
        Ok(())
    }

    /// Does the work, and returns each panic of a kernel with its fault record.
    ///
    /// # Safety
    ///
    /// The task has passed its checks, its memory is still allocated, and no conflicting access is
    /// unordered with it.
    pub(crate) unsafe fn perform(&self) -> Vec<(usize, String)> {
        // SAFETY: the caller's promise.
        unsafe {
            match *self {
                Self::Copy { from, to, bytes } => cpu::copy_between(from, to, bytes),
                Self::Fill { to, ref pattern, bytes } => {
                    cpu::fill(cpu::bytes_mut(to, bytes), pattern)
                }
                Self::Launch(ref launch) => return launch.run(),
            }
        }
        Vec::new()
    }
}
