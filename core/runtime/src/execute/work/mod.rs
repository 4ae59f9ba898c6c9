//! What a command does, as operations that a driver accepts.

mod foreign;
mod launch;
mod native;
mod script;

use std::sync::Arc;

pub(crate) use foreign::Foreign;
pub use foreign::Kernel;
pub(crate) use launch::{Launch, Reach, shown};
pub use native::NativeArray;
pub(crate) use native::NativeWork;
pub(crate) use script::{Script, Step};

use smallvec::SmallVec;
use usm_language::launch::FaultRecord;

use super::{Device, Identity, Job, NodeRef, Program};
use crate::driver::library::{Multiply, Product};
use crate::driver::{Driver, Hint, Location, Native, Operation, Sink, cpu};
use crate::support::{Error, Result};

/// The user's closure. It is given where each operand is, and may say what went wrong.
pub(crate) type Task = Box<dyn FnOnce(&[Location]) -> Result<(), String> + Send>;

/// The addresses at which a command's kernels record their faults, and what they print.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Records {
    pub(crate) fault: usize,
    pub(crate) print: usize,
}

/// The work of a command. Its operands are the command's uses, in order.
#[expect(clippy::large_enum_variant, reason = "a box would cost every launch an allocation")]
pub(crate) enum Work {
    /// Only waits. It has the name of the operation that it stands for.
    Marker(&'static str),
    /// A marker whose time is that of these commands, taken together.
    Join(&'static str, Vec<NodeRef>),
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
        /// What the first operand repeats.
        pattern: SmallVec<[u8; 16]>,
    },
    /// Tells the driver something about its operand.
    Hint {
        bytes: usize,
        hint: Hint,
    },
    Launch(Launch),
    /// Has the driver's library multiply the first two operands into the third.
    Multiply {
        name: &'static str,
        native: Arc<Native>,
        product: Product,
    },
    Script {
        script: Arc<Script>,
        /// What the driver is replaying, which has to outlive that.
        native: Option<Arc<Native>>,
    },
    /// A launch of an existing kernel.
    Foreign(Foreign),
    Native(NativeWork),
    /// A host task, whose closure is gone once it has started.
    Task(Option<Task>),
}

impl Default for Work {
    fn default() -> Self {
        Self::Marker("")
    }
}

impl Work {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Marker(name) | Self::Join(name, _) | Self::Multiply { name, .. } => name,
            Self::Copy { .. } => "copy",
            Self::Fill { .. } | Self::Repeat { .. } => "fill",
            Self::Hint { hint, .. } => hint.name(),
            Self::Launch(launch) => launch.name(),
            Self::Script { script, .. } => script.name,
            Self::Foreign(_) => Foreign::NAME,
            Self::Native(_) => "native command",
            Self::Task(_) => Identity::TASK,
        }
    }

    /// How many of the command's fault records its kernels may write.
    pub(crate) fn fault_records(&self) -> usize {
        match self {
            Self::Launch(launch) if launch.can_fault => {
                launch.program.code.chain().map_or(1, |own| own.links.len())
            }
            Self::Script { script, .. } => script.fault_records,
            _ => 0,
        }
    }

    /// For each fused kernel in it, the names of its links.
    pub(crate) fn fused(&self) -> Vec<Vec<String>> {
        match self {
            Self::Launch(launch) => {
                Vec::from_iter(launch.program.code.chain().map(|chain| {
                    chain.links.iter().map(|link| link.action.name().into()).collect()
                }))
            }
            Self::Script { script, .. } => script.fused(),
            _ => Vec::new(),
        }
    }

    /// The names of the products in it that a library computes.
    pub(crate) fn library_calls(&self) -> Vec<&'static str> {
        match self {
            Self::Multiply { name, .. } => vec![name],
            Self::Script { script, .. } => script.library_calls(),
            _ => Vec::new(),
        }
    }

    /// The same work again, if it is one of those that a group can have.
    pub(crate) fn duplicate(&self) -> Self {
        match self {
            &Self::Marker(name) => Self::Marker(name),
            &Self::Copy { bytes } => Self::Copy { bytes },
            Self::Fill { bytes, pattern } => Self::Fill { bytes: *bytes, pattern: pattern.clone() },
            Self::Repeat { seed, bytes, pattern } => {
                Self::Repeat { seed: *seed, bytes: *bytes, pattern: pattern.clone() }
            }
            Self::Launch(launch) => Self::Launch(launch.clone()),
            &Self::Multiply { name, ref native, product } => {
                Self::Multiply { name, native: native.clone(), product }
            }
            other => unreachable!("a group has no {}", other.name()),
        }
    }

    /// Whether a kernel of it writes to its stream's buffer of printed lines.
    pub(crate) fn prints(&self) -> bool {
        match self {
            Self::Launch(launch) => launch.prints,
            Self::Script { script, .. } => script.prints,
            _ => false,
        }
    }

    /// Whether the host sees what it does even if it fails: it prints, or shares atomics.
    pub(crate) fn is_watched(&self) -> bool {
        match self {
            Self::Launch(launch) => launch.prints || launch.program.kernel.with_host,
            Self::Script { script, .. } => script.is_watched,
            _ => false,
        }
    }

    /// The kernel of the operation with this number.
    pub(crate) fn program(&self, step: u32) -> Option<Arc<Program>> {
        match self {
            Self::Launch(launch) => Some(launch.program.clone()),
            Self::Script { script, .. } => script.program(step),
            _ => None,
        }
    }

    pub(crate) fn follows_pointers(&self) -> bool {
        match self {
            Self::Launch(launch) => launch.follows_pointers,
            Self::Script { script, .. } => script.follows_pointers,
            Self::Foreign(_) | Self::Native(_) => true,
            _ => false,
        }
    }

    /// Has the driver's own recording stand for the work, if it is a replay and the driver has such
    /// a thing. Says whether it does.
    ///
    /// # Safety
    ///
    /// The locations are the command's own, and it is about to be handed over.
    pub(crate) unsafe fn use_native(
        &mut self,
        driver: &dyn Driver,
        operands: &[Location],
        records: Records,
    ) -> bool {
        match self {
            Self::Script { script, native } if script.is_repeated => {
                // SAFETY: the caller's promise.
                *native = unsafe { script.native(driver, operands, records) };
                native.is_some()
            }
            _ => false,
        }
    }

    /// Lists the operations.
    pub(crate) fn for_each_operation(
        &mut self,
        operands: &[Location],
        records: Records,
        perform: &mut Sink<'_>,
    ) -> Result<()> {
        match *self {
            Self::Marker(_) | Self::Join(..) | Self::Task(_) => Ok(()),
            // Each has a call of its own in the driver.
            Self::Hint { .. } | Self::Foreign(_) | Self::Native(_) => Ok(()),
            Self::Copy { bytes } => {
                perform(Operation::Copy { from: operands[0], to: operands[1], bytes })
            }
            Self::Fill { bytes, ref pattern } => {
                perform(Operation::Fill { to: operands[0], pattern, bytes })
            }
            Self::Repeat { seed, bytes, .. } => {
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
            Self::Launch(ref mut launch) => launch.for_each_operation(operands, records, perform),
            Self::Multiply { ref native, ref product, .. } => {
                let matrices = [operands[0], operands[1], operands[2]];
                perform(Operation::Multiply(Multiply { native: &**native, product, matrices }))
            }
            Self::Script { native: Some(ref native), .. } => perform(Operation::Replay(&**native)),
            Self::Script { ref script, .. } => {
                script.for_each_operation(operands, records, perform)
            }
        }
    }

    /// The error for what one of its kernels recorded, or for the panic that ended it.
    pub(crate) fn fault(
        &self,
        device: &Device,
        link: usize,
        record: &FaultRecord,
        panic: Option<String>,
    ) -> Option<Error> {
        match self {
            Self::Launch(launch) => Some(launch.fault(device, link, record, panic)),
            Self::Script { script, .. } => script.fault(device, link, record, panic),
            _ => None,
        }
    }
}

impl Job {
    /// Does the work of a bound command that has no device, once its predecessors have retired.
    pub(crate) fn perform_on_host(&mut self) -> Result<()> {
        self.work.for_each_operation(&self.locations, Records::default(), &mut |operation| {
            // SAFETY: `route` sends only work on host memory here. `blocks` keeps that allocated,
            // and every conflicting use is a predecessor or a successor of this command.
            unsafe {
                match operation {
                    Operation::Copy { from, to, bytes } => cpu::copy_between(from, to, bytes),
                    Operation::Fill { to, pattern, bytes } => {
                        cpu::fill(cpu::bytes_mut(to, bytes), pattern)
                    }
                    Operation::Launch(_) | Operation::Multiply(_) | Operation::Replay(_) => {
                        unreachable!("a launch always has a device")
                    }
                }
            }
            Ok(())
        })
    }
}
