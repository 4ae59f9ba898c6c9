//! What a command does, as operations that a driver accepts.

use smallvec::SmallVec;

use super::launch::Launch;
use crate::driver::{Location, Operation};
use crate::graph::Job;
use crate::{Result, cpu};

/// The work of a command. Its operands are the command's uses, in order.
#[derive(Default)]
#[expect(clippy::large_enum_variant, reason = "a box would cost every launch an allocation")]
pub(crate) enum Work {
    /// Only waits.
    #[default]
    Marker,
    /// Copies the first operand to the second.
    Copy {
        bytes: usize,
    },
    /// Repeats a pattern that the driver accepts.
    Fill {
        bytes: usize,
        pattern: SmallVec<[u8; 16]>,
    },
    /// Copies the first operand to the start of the second, then doubles it until that is full.
    Repeat {
        seed: usize,
        bytes: usize,
    },
    Launch(Launch),
}

impl Work {
    pub(crate) fn for_each_operation(
        &mut self,
        operands: &[Location],
        mut perform: impl FnMut(Operation<'_>) -> Result<()>,
    ) -> Result<()> {
        match *self {
            Self::Marker => Ok(()),
            Self::Copy { bytes } => {
                perform(Operation::Copy { from: operands[0], to: operands[1], bytes })
            }
            Self::Fill { bytes, ref pattern } => {
                perform(Operation::Fill { to: operands[0], pattern, bytes })
            }
            Self::Repeat { seed, bytes } => {
                let start = operands[1];
                perform(Operation::Copy { from: operands[0], to: start, bytes: seed })?;
                let mut done = seed;
                while done < bytes {
                    let step = done.min(bytes - done);
                    perform(Operation::Copy { from: start, to: start.plus(done), bytes: step })?;
                    done += step;
                }
                Ok(())
            }
            Self::Launch(ref mut launch) => launch.for_each_operation(operands, perform),
        }
    }
}

impl Job {
    /// Does the work of a bound command that has no device, once its predecessors have retired.
    pub(crate) fn perform_on_host(&mut self) -> Result<()> {
        self.work.for_each_operation(&self.locations, |operation| {
            // SAFETY: `route` sends only work on host memory here. `blocks` keeps that allocated,
            // and every conflicting use is a predecessor or a successor of this command.
            unsafe {
                match operation {
                    Operation::Copy { from, to, bytes } => cpu::copy_between(from, to, bytes),
                    Operation::Fill { to, pattern, bytes } => {
                        cpu::fill(cpu::bytes_mut(to, bytes), pattern)
                    }
                    Operation::Launch(_) | Operation::Replay(_) => {
                        unreachable!("a launch always has a device")
                    }
                }
            }
            Ok(())
        })
    }
}
