//! Programs, as data.

mod operation;
mod text;

pub use operation::{Ending, Operation, Span, Verb};
pub(crate) use operation::{PATTERN_WIDTHS, pattern};
use usm::Advice;
pub use usm_runtime::Fusion;

use crate::set::Id;

/// What one thread does with some devices. Every array holds `u32`.
#[derive(Clone, Debug)]
pub struct Program {
    /// The memory limit of each device, in bytes.
    pub limits: Vec<usize>,
    /// The queues, which are all made at the start.
    pub queues: Vec<QueueSetup>,
    /// When those fuse. The model is the same in each case.
    pub fusion: Fusion,
    /// The steps. One is left out if it cannot be taken, as when its array was refused memory.
    pub steps: Vec<Step>,
}

/// The options of a queue.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "they are those of `usm::QueueBuilder`")]
pub struct QueueSetup {
    pub device: usize,
    pub in_order: bool,
    pub profiling: bool,
    pub staging: bool,
}

/// The kind of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are those of `usm::kind`")]
pub enum Kind {
    Device,
    Host,
    Shared,
}

/// What a command does.
#[derive(Clone, Debug)]
pub enum Work {
    /// One operation.
    One(Operation),
    /// A group of operations.
    Group(Vec<Operation>),
    /// The operations of a recording.
    Replay(Id),
}

/// One call of `usm`, or one drop. What it makes is named by its place in the program.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Step {
    /// Makes an array of zeros.
    Allocate { kind: Kind, queue: usize, len: usize },
    /// Takes an array's address on a device, which pins its mirror there.
    Address { array: Id, device: usize },
    /// Gives advice on a shared array.
    Advise { array: Id, advice: Advice },
    /// Drops an array.
    DropArray(Id),
    /// Makes a gate.
    Gate,
    /// Opens a gate.
    Open(Id),
    /// Drops a gate unopened.
    Cancel(Id),
    /// Submits a command after some gates and commands, and keeps its event or drops it.
    Submit { queue: usize, after: Vec<Id>, work: Work, keep: bool },
    /// Makes a recording.
    Record { queue: usize, operations: Vec<Operation> },
    /// Drops a recording.
    DropRecording(Id),
    /// Downloads through a queue, or else calls `to_vec`.
    Read { span: Span, queue: Option<usize> },
    /// Takes a guard and checks its values. A write guard changes them.
    Guard { span: Span, writes: bool },
    /// Checks a guard's values again, changes them if it may, and drops or forgets it.
    Release { guard: Id, forget: bool },
    /// Waits for a command.
    Wait(Id),
    /// Asks whether a command is complete.
    Poll(Id),
    /// Drops a command's event.
    DropEvent(Id),
    /// Waits for a queue.
    Finish(usize),
    /// Drops a queue.
    DropQueue(usize),
    /// Trims a device.
    Trim(usize),
    /// Lets other threads run.
    Yield,
}
