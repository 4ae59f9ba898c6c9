//! Turning operations into calls of `usm`.

use std::sync::{Arc, Mutex};

use usm::{Command, CommandGroup, Event, HostArray, Ptr, Queue, Result};

use super::Run;
use super::arrays::{Part, each_kind, on_host};
use crate::kernels::{self, TAG};
use crate::program::{Ending, Operation, Span, Verb, Work, pattern};
use crate::set::Id;

/// What each host task that ran was given, beside the step that submitted it.
pub(super) type TaskLog = Arc<Mutex<Vec<(Id, Vec<u32>)>>>;

/// Fills a part with a pattern of `$width` bytes.
macro_rules! fill {
    ($sink:expr, $part:expr, $salt:expr, $width:expr, [$($n:literal),*]) => {
        match $width {
            $($n => each_kind!(Part, $part, slice => {
                let value: [u8; $n] = std::array::from_fn(|index| pattern($salt, index));
                let to: &mut dyn usm::Output<[u8; $n]> = &mut slice.cast_mut()?;
                $sink.fill(to, value)
            }),)*
            width => unreachable!("no pattern has {width} bytes"),
        }
    };
}

/// Gives an operation to a command or a group, which have the same methods but share no trait.
macro_rules! perform {
    ($run:expr, $sink:expr, $id:expr, $operation:expr) => {{
        let (salt, n) = ($operation.salt, $operation.to.map_or(0, |to| to.len));
        let (from, mut to) = (|| $run.operand($operation.from), $run.operand($operation.to));
        match $operation.verb {
            Verb::Bump => $sink.launch(n, kernels::bump(salt, to.output())),
            Verb::Store => $sink.launch(n, kernels::store(salt, to.output())),
            Verb::Blend => $sink.launch(n, kernels::blend(from().input(), to.output())),
            Verb::Gather => $sink.launch(n, kernels::gather(salt, from().input(), to.output())),
            Verb::Sum => {
                $sink.launch(from().input().len(), kernels::sum(from().input(), to.output()))
            }
            Verb::Fault => $sink.launch(n, kernels::fault((TAG + $id) as u32, to.output())),
            Verb::Copy => $sink.copy(from().input(), to.output()),
            Verb::Fill(width) => fill!($sink, to, salt, width, [1, 2, 3, 4, 8, 12, 20]),
            Verb::Upload => {
                let mut data = vec![0; n];
                $operation.evaluate(&[], &mut data);
                let result = $sink.upload(&data, to.output());
                // The slice has to be finished with by now.
                std::hint::black_box(&mut data).fill(u32::MAX);
                result
            }
            verb => unreachable!("{verb:?} stands alone"),
        }
    }};
}

impl Run<'_> {
    fn operand(&self, span: Option<Span>) -> Part {
        self.part(span.expect("the verb has this operand"))
    }

    pub(super) fn add_all(
        &self,
        group: &mut CommandGroup,
        id: Id,
        all: &[Operation],
    ) -> Result<()> {
        all.iter().try_for_each(|operation| perform!(self, group, id, operation))
    }

    pub(super) fn submit(&self, id: Id, queue: usize, after: &[Id], work: &Work) -> Result<Event> {
        let mut command = self.queues[&queue].command();
        if id.is_multiple_of(4) {
            command = command.label("labelled");
        }
        command = after.iter().fold(command, |command, event| command.after(&self.events[event]));
        match work {
            Work::One(operation) => match operation.verb {
                Verb::Prefetch => command.prefetch(self.operand(operation.from).input()),
                Verb::Follow => self.follow(command, &self.queues[&queue], operation),
                Verb::Task(ending) => self.host_task(command, id, *operation, ending),
                _ => perform!(self, command, id, operation),
            },
            Work::Group(operations) => command.group(|group| self.add_all(group, id, operations)),
            Work::Replay(recording) => {
                if after.is_empty() && self.model.recordings[*recording].queue == queue {
                    self.recordings[recording].replay()
                } else {
                    command.replay(&self.recordings[recording])
                }
            }
        }
    }

    fn follow(&self, command: Command<'_>, queue: &Queue, operation: &Operation) -> Result<Event> {
        let (from, mut to) = (self.operand(operation.from), self.operand(operation.to));
        let address = |part: &Part| each_kind!(Part, part, slice => slice.ptr(queue.device()));
        let mut table = HostArray::<Ptr<u32>>::zeroed(queue, 2)?;
        table.write()?.copy_from_slice(&[address(&from)?, address(&to)?]);
        let n = from.input().len();
        command.reads(from.input()).writes(to.output()).launch(n, kernels::follow(&table))
    }

    fn host_task(
        &self,
        command: Command<'_>,
        id: Id,
        operation: Operation,
        ending: Ending,
    ) -> Result<Event> {
        let log = self.task_log.clone();
        let task = move |x: &[u32], y: &mut [u32]| {
            log.lock().expect("no task panics under the lock").push((id, [x, y].concat()));
            operation.evaluate(x, y);
            if ending == Ending::Panic {
                panic!("planned failure {}", TAG + id);
            }
        };
        on_host!(self.operand(operation.from), x => on_host!(self.operand(operation.to), mut y => {
            if ending == Ending::Error {
                command.try_host_task((&x, &mut y), move |(x, y)| {
                    task(x, y);
                    Err(format!("planned failure {}", TAG + id).into())
                })
            } else {
                command.host_task((&x, &mut y), move |(x, y)| task(x, y))
            }
        }))
    }
}
