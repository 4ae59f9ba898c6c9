//! Which steps a correct, single-threaded program can take next.

use super::Model;
use crate::program::{Kind, Operation, Span, Step, Verb, Work};
use crate::set::{Id, Set};

impl Model {
    pub(crate) fn whole(&self, array: Id) -> Span {
        Span { array, start: 0, len: self.arrays[array].values.len() }
    }

    /// The spans that a step borrows, each with whether it does so exclusively.
    pub(crate) fn borrows(&self, step: &Step) -> Vec<(Span, bool)> {
        match step {
            Step::Address { array, .. } | Step::Advise { array, .. } => {
                vec![(self.whole(*array), false)]
            }
            Step::Submit { work: Work::One(operation), .. } => operation.uses().collect(),
            Step::Submit { work: Work::Group(operations), .. }
            | Step::Record { operations, .. } => {
                operations.iter().flat_map(Operation::uses).collect()
            }
            Step::Read { span, .. } => vec![(*span, false)],
            Step::Guard { span, writes } => vec![(*span, *writes)],
            _ => Vec::new(),
        }
    }

    /// Whether a step would compile, has valid arguments, and cannot wait for a closed gate.
    pub(crate) fn allows(&self, step: &Step) -> bool {
        let live = &self.live;
        let can_borrow = |&(span, writes): &(Span, bool)| {
            live.arrays.has(span.array) && self.guards.lend(span, writes)
        };
        let can_wait = |commands: Set| !commands.meets(self.maybe_held());
        self.borrows(step).iter().all(can_borrow)
            && match *step {
                Step::Allocate { queue, .. } => live.queues.has(queue),
                Step::Address { array, device } => {
                    self.traits[device].has_addresses && self.reaches(device, array)
                }
                Step::Advise { array, .. } => self.arrays[array].kind == Some(Kind::Shared),
                Step::DropArray(array) => live.arrays.has(array) && !self.guards.any_on(array),
                Step::Open(gate) | Step::Cancel(gate) => live.gates.has(gate),
                Step::Submit { queue, ref after, ref work, .. } => {
                    live.queues.has(queue)
                        && after.iter().all(|&event| (live.events | self.gates).has(event))
                        && self.can_run(self.queues[queue].device, work)
                }
                Step::Record { queue, ref operations } => {
                    live.queues.has(queue) && self.can_group(self.queues[queue].device, operations)
                }
                Step::DropRecording(recording) => live.recordings.has(recording),
                Step::Read { span, queue } => {
                    queue.is_none_or(|queue| live.queues.has(queue)) && can_wait(self.writers(span))
                }
                Step::Guard { span, writes } => {
                    self.is_on_host(span.array) && can_wait(self.conflicts(span, writes))
                }
                Step::Release { guard, .. } => self.guards.get(guard).is_some(),
                Step::Wait(event) => live.events.has(event) && can_wait(Set::of(event)),
                Step::Poll(event) | Step::DropEvent(event) => live.events.has(event),
                Step::Finish(queue) => live.queues.has(queue) && can_wait(self.submitted[queue]),
                Step::DropQueue(queue) => live.queues.has(queue),
                Step::Gate | Step::Trim(_) | Step::Yield => true,
            }
    }

    pub(crate) fn is_on_host(&self, array: Id) -> bool {
        self.arrays[array].kind != Some(Kind::Device)
    }

    /// Whether the kernels of a device can use an array.
    pub(crate) fn reaches(&self, device: usize, array: Id) -> bool {
        self.arrays[array].kind == Some(Kind::Shared) || self.arrays[array].device == device
    }

    /// Whether an array can be an operand of an operation that stands alone.
    pub(crate) fn suits(&self, verb: Verb, device: usize, array: Id) -> bool {
        match verb {
            Verb::Task(_) => self.is_on_host(array),
            Verb::Follow => self.arrays[array].addressed.has(device),
            _ => !verb.is_kernel() || self.reaches(device, array),
        }
    }

    fn can_run(&self, device: usize, work: &Work) -> bool {
        match work {
            Work::One(operation) => {
                operation.uses().all(|(span, _)| self.suits(operation.verb, device, span.array))
            }
            Work::Group(operations) => self.can_group(device, operations),
            Work::Replay(id) => {
                self.live.recordings.has(*id)
                    && self.queues[self.recordings[*id].queue].device == device
            }
        }
    }

    fn can_group(&self, device: usize, operations: &[Operation]) -> bool {
        operations
            .iter()
            .flat_map(Operation::uses)
            .all(|(span, _)| self.reaches(device, span.array))
    }

    /// Whether a step is a replay that has to be refused, because of a guard.
    pub(crate) fn must_refuse(&self, step: &Step) -> bool {
        self.replayed(step).any(|(span, writes)| self.guards.must_refuse(span, writes))
    }

    /// Whether a step is a replay that may be refused.
    pub(crate) fn may_refuse(&self, step: &Step) -> bool {
        self.replayed(step).any(|(span, writes)| self.guards.may_refuse(span, writes))
    }

    fn replayed(&self, step: &Step) -> impl Iterator<Item = (Span, bool)> {
        let operations = match step {
            Step::Submit { work: Work::Replay(id), .. } => &self.recordings[*id].operations[..],
            _ => &[],
        };
        operations.iter().flat_map(Operation::uses)
    }
}
