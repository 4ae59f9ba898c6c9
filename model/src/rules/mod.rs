//! The sequential model: what the documented rules say that a program does.
//!
//! It takes each step at once and in order. Values are those of a run in which nothing fails, and
//! each element names its last writer; whether that failed is for the [judge](crate::judge).

#![forbid(unsafe_code)]

mod allowed;
mod guards;
mod memory;
mod order;

pub(crate) use guards::Guards;
pub(crate) use memory::{BLOCK, MAX_DEVICES, Traits};
pub(crate) use order::Node;

use crate::kernels::mix;
use crate::program::{Kind, Operation, Program, QueueSetup, Span, Step, Work};
use crate::set::{IDS, Id, Set};

/// An array. Also the temporaries of a command's reductions, which have no elements.
#[derive(Clone, Default)]
pub(crate) struct Array {
    pub(crate) kind: Option<Kind>,
    pub(crate) device: usize,
    pub(crate) values: Vec<u32>,
    /// For each element, its last writer unless that was the host, and its readers since.
    history: Vec<(Set, Set)>,
    /// The devices on which its address has been taken.
    pub(crate) addressed: Set,
    /// The bytes that it takes on each device and that cannot be evicted.
    fixed: [usize; MAX_DEVICES],
    /// The commands that may keep it allocated.
    users: Set,
    /// The commands that certainly do.
    sure_users: Set,
}

/// A recording.
#[derive(Clone, Default)]
pub(crate) struct Recording {
    pub(crate) queue: usize,
    pub(crate) operations: Vec<Operation>,
    /// The arrays that it co-owns.
    arrays: Set,
}

/// The state of a program between two steps. The vectors of things are indexed by [`Id`].
pub(crate) struct Model {
    pub(crate) traits: Vec<Traits>,
    pub(crate) limits: Vec<usize>,
    pub(crate) queues: Vec<QueueSetup>,
    pub(crate) arrays: Vec<Array>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) recordings: Vec<Recording>,
    pub(crate) guards: Guards,
    /// The handles that the program holds.
    pub(crate) live: Handles,
    /// Every array, dropped or not.
    made: Set,
    /// Every gate, and those that were dropped unopened.
    pub(crate) gates: Set,
    pub(crate) cancelled: Set,
    /// Every command, and those of each queue.
    pub(crate) commands: Set,
    pub(crate) submitted: Vec<Set>,
    /// The commands that the program has seen to be over.
    pub(crate) finished: Set,
    /// For each device, the commands that surely went to its driver as they were submitted.
    handed_over: [Set; MAX_DEVICES],
}

/// What a program can still name.
#[derive(Default)]
pub(crate) struct Handles {
    pub(crate) queues: Set,
    pub(crate) arrays: Set,
    /// The gates that are closed.
    pub(crate) gates: Set,
    /// The events of commands.
    pub(crate) events: Set,
    pub(crate) recordings: Set,
}

impl Model {
    pub(crate) fn new(traits: &[Traits], program: &Program) -> Self {
        Self {
            traits: traits.to_vec(),
            limits: program.limits.clone(),
            queues: program.queues.clone(),
            arrays: vec![Array::default(); IDS],
            nodes: vec![Node::default(); IDS],
            recordings: vec![Recording::default(); IDS],
            guards: Guards::default(),
            live: Handles { queues: (0..program.queues.len()).collect(), ..Handles::default() },
            made: Set::NONE,
            gates: Set::NONE,
            cancelled: Set::NONE,
            commands: Set::NONE,
            submitted: vec![Set::NONE; program.queues.len()],
            finished: Set::NONE,
            handed_over: Default::default(),
        }
    }

    pub(crate) fn values(&self, span: Span) -> &[u32] {
        &self.arrays[span.array].values[span.range()]
    }

    pub(crate) fn operations<'a>(&'a self, work: &'a Work) -> &'a [Operation] {
        match work {
            Work::One(operation) => std::slice::from_ref(operation),
            Work::Group(operations) => operations,
            Work::Replay(recording) => &self.recordings[*recording].operations,
        }
    }

    /// Takes a step that is [allowed](Self::allows), and whose call succeeded.
    pub(crate) fn apply(&mut self, id: Id, step: &Step) {
        match *step {
            Step::Allocate { kind, queue, len } => {
                self.arrays[id] = Array {
                    kind: Some(kind),
                    device: self.queues[queue].device,
                    values: vec![0; len],
                    history: vec![Default::default(); len],
                    ..Array::default()
                };
                self.live.arrays.insert(id);
                self.take_memory(id, step);
            }
            Step::Address { array, device } => {
                self.take_memory(array, step);
                self.arrays[array].addressed.insert(device);
            }
            Step::DropArray(array) => {
                self.guards.disprove(self.whole(array), true);
                self.live.arrays.remove(array);
            }
            Step::Gate => {
                self.gates.insert(id);
                self.live.gates.insert(id);
            }
            Step::Open(gate) => self.live.gates.remove(gate),
            Step::Cancel(gate) => {
                self.live.gates.remove(gate);
                self.cancelled.insert(gate);
            }
            Step::Submit { queue, ref after, ref work, keep } => {
                self.take_memory(id, step);
                self.submit(id, queue, after, work);
                if keep {
                    self.live.events.insert(id);
                }
            }
            Step::Record { queue, ref operations } => {
                self.take_memory(id, step);
                let spans = operations.iter().flat_map(Operation::uses);
                let used = spans.filter(|(span, _)| span.len > 0);
                let arrays = used.map(|(span, _)| span.array).chain([id]).collect();
                self.recordings[id] = Recording { queue, operations: operations.clone(), arrays };
                self.live.recordings.insert(id);
            }
            Step::DropRecording(recording) => self.live.recordings.remove(recording),
            Step::Read { span, .. } => self.visit(span, false),
            Step::Guard { span, writes } => {
                self.visit(span, writes);
                self.guards.take(id, span, writes);
                self.write_through(id);
            }
            Step::Release { guard, forget } => {
                self.write_through(guard);
                self.guards.release(guard, forget);
            }
            Step::Wait(command) => self.finish(Set::of(command)),
            Step::Finish(queue) => self.finish(self.submitted[queue]),
            Step::DropEvent(command) => self.live.events.remove(command),
            Step::DropQueue(queue) => self.live.queues.remove(queue),
            Step::Advise { .. } | Step::Poll(_) | Step::Trim(_) | Step::Yield => {}
        }
        self.note_starvation();
    }

    fn write_through(&mut self, guard: Id) {
        if let Some((span, true)) = self.guards.get(guard) {
            scribble(&mut self.arrays[span.array].values[span.range()], guard);
        }
    }

    /// The steps that release every guard and drop every gate.
    pub(crate) fn unblocking(&self) -> Vec<Step> {
        let releases = self.guards.ids().iter().map(|guard| Step::Release { guard, forget: false });
        releases.chain(self.live.gates.iter().map(Step::Cancel)).collect()
    }

    /// Reads of every element of every array, so divided that a failure hides no good value.
    pub(crate) fn survey(&self) -> Vec<Step> {
        let (suspect, mut reads) = (self.suspect(), Vec::new());
        for array in self.live.arrays.iter() {
            let mut start = 0;
            for run in self.arrays[array].history.chunk_by(|a, b| a.0 & suspect == b.0 & suspect) {
                reads.push(Step::Read { span: Span { array, start, len: run.len() }, queue: None });
                start += run.len();
            }
        }
        reads
    }
}

/// What a program does with a write guard, both when it takes it and when it lets go.
pub(crate) fn scribble(values: &mut [u32], guard: Id) {
    values.iter_mut().for_each(|value| *value = mix(*value, guard as u32));
}
