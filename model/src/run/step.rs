//! One step, and all that can be checked as soon as it is taken.

use usm::{Error, ErrorKind, Gate};

use super::Run;
use super::arrays::{Any, Guard, Owner, Part, each_kind};
use crate::judge::Call;
use crate::program::{Operation, Span, Step, Verb, Work};
use crate::rules::scribble;
use crate::set::{Id, Set};

/// Why a step had no effect.
enum Stop {
    /// The call returned an error, and submitted nothing.
    Refused(Error),
    /// A read failed, which is for the judge to explain.
    Unreadable,
    /// A rule is broken.
    Wrong(String),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl Run<'_> {
    pub(super) fn step(&mut self, id: Id, step: &Step) -> Result<(), String> {
        if !self.model.allows(step) {
            self.counts.left_out += 1;
            return Ok(());
        }
        self.counts.steps += 1;
        for (span, writes) in self.model.borrows(step) {
            self.model.guards.doubt(span, writes);
        }
        let finished = self.model.finished;
        match self.perform(id, step) {
            Ok(()) if self.model.must_refuse(step) => {
                return Err("it conflicts with a guard, and was not refused".into());
            }
            Ok(()) => self.model.apply(id, step),
            Err(Stop::Refused(error)) if self.may_refuse(step, &error) => self.refusals.push(error),
            Err(Stop::Refused(error)) => return Err(format!("it has to succeed: {error:?}")),
            Err(Stop::Unreadable) => {}
            Err(Stop::Wrong(problem)) => return Err(problem),
        }

        let over = (self.model.finished - finished) & self.model.live.events;
        let over = over.filter(|command| !self.model.nodes[command].may_lag());
        if let Some(late) = over.iter().find(|event| !self.events[event].is_complete()) {
            return Err(format!("the command of step {late} has to be over, and is not"));
        }
        // A report of memory would end the chain that such a step may be in.
        if self.fuses
            && matches!(step, Step::Submit { .. } | Step::Allocate { .. } | Step::DropArray(_))
        {
            return Ok(());
        }
        (0..self.model.limits.len()).try_for_each(|device| self.check_memory(device))
    }

    fn may_refuse(&self, step: &Step, error: &Error) -> bool {
        match error.kind() {
            ErrorKind::InvalidArgument => self.model.may_refuse(step),
            ErrorKind::OutOfMemory => !self.model.must_fit(step) || self.rig.has_injected(),
            ErrorKind::Driver | ErrorKind::DeviceLost | ErrorKind::Compile => {
                self.rig.has_injected()
            }
            _ => false,
        }
    }

    fn check_memory(&self, device: usize) -> Result<(), String> {
        let (usage, limit) = (self.rig.device(device).memory(), self.model.limits[device]);
        let [live, kept] = self.model.least_memory(device, self.fuses);
        if usage.live + usage.pending + usage.pooled > limit {
            Err(format!("d{device} is over its limit: {usage:?}"))
        } else if usage.live < live || usage.live + usage.pending < kept {
            Err(format!("d{device} needs {live} bytes live, {kept} with pending: {usage:?}"))
        } else {
            Ok(())
        }
    }

    fn perform(&mut self, id: Id, step: &Step) -> Result<(), Stop> {
        match *step {
            Step::Allocate { kind, queue, len } => {
                self.arrays.insert(id, Owner::new(kind, &self.queues[&queue], len)?);
            }
            Step::Address { array, device } => {
                each_kind!(Any, self.arrays[&array].array(), a => a.ptr(self.rig.device(device)))?;
            }
            Step::Advise { array, advice } => match self.arrays[&array].array() {
                Any::Shared(array) => array.advise(advice),
                _ => unreachable!("the model advises only shared arrays"),
            },
            Step::DropArray(array) => drop(self.arrays.remove(&array)),
            Step::Gate => {
                let gate = Gate::new();
                self.events.insert(id, gate.event());
                self.gates.insert(id, gate);
            }
            Step::Open(gate) => self.gates.remove(&gate).into_iter().for_each(Gate::open),
            Step::Cancel(gate) => drop(self.gates.remove(&gate)),
            Step::Submit { queue, ref after, ref work, keep } => {
                let event = self.submit(id, queue, after, work)?;
                self.events.extend(keep.then_some((id, event)));
                if let Work::One(task @ Operation { verb: Verb::Task(_), .. }) = work {
                    let inputs = task.uses().flat_map(|(span, _)| self.model.values(span));
                    self.task_inputs.insert(id, inputs.copied().collect());
                    self.transcript.tasks.insert(id);
                }
            }
            Step::Record { queue, ref operations } => {
                let recording = self.queues[&queue].record(|g| self.add_all(g, id, operations))?;
                self.recordings.insert(id, recording);
            }
            Step::DropRecording(recording) => drop(self.recordings.remove(&recording)),
            Step::Read { span, queue } => self.read(id, span, queue)?,
            Step::Guard { span, writes } => {
                let guard = self.part(span).guard(writes);
                let call = Call::Read(self.model.writers(span));
                self.note(id, call, guard.as_ref().err());
                self.guards.insert(id, guard.map_err(|_| Stop::Unreadable)?);
                self.use_guard(id, span)?;
            }
            Step::Release { guard, forget } => {
                self.use_guard(guard, self.model.guards.get(guard).expect("the guard is live").0)?;
                let guard = self.guards.remove(&guard);
                if forget {
                    std::mem::forget(guard);
                }
            }
            Step::Wait(command) => {
                let result = self.events[&command].wait();
                self.note(id, Call::Wait(command), result.as_ref().err());
                if result.is_ok() {
                    self.check_duration(command)?;
                }
            }
            Step::Poll(command) if self.events[&command].is_complete() => {
                if self.model.surely_held().has(command) {
                    return Err(Stop::Wrong("it is complete, behind a closed gate".into()));
                }
                self.model.finish(Set::of(command));
            }
            Step::Poll(_) => {}
            Step::DropEvent(command) => drop(self.events.remove(&command)),
            Step::Finish(queue) => {
                let result = self.queues[&queue].wait();
                self.note(id, Call::Finish(self.model.submitted[queue]), result.as_ref().err());
            }
            Step::DropQueue(queue) => drop(self.queues.remove(&queue)),
            Step::Trim(device) => self.rig.device(device).trim(),
            Step::Yield => std::thread::yield_now(),
        }
        Ok(())
    }

    /// A command that succeeded has a duration if its queue is profiling, and only then.
    fn check_duration(&self, command: Id) -> Result<(), Stop> {
        match (self.events[&command].duration(), self.model.nodes[command].is_timed) {
            (Ok(_), true) => Ok(()),
            (Err(error), true) => Err(Stop::Refused(error)),
            (Err(error), false) if error.kind() == ErrorKind::InvalidArgument => Ok(()),
            (other, false) => Err(Stop::Wrong(format!("its duration is {other:?}, untimed"))),
        }
    }

    fn read(&mut self, id: Id, span: Span, queue: Option<usize>) -> Result<(), Stop> {
        const UNTOUCHED: u32 = 0x5555_5555;
        let (part, mut values) = (self.part(span), vec![UNTOUCHED; span.len]);
        let result = match queue {
            Some(queue) => self.queues[&queue].download(part.input(), &mut values),
            None => each_kind!(Part, part, slice => slice.to_vec()).map(|read| values = read),
        };
        let call = Call::Read(self.model.writers(span));
        self.note(id, call, result.as_ref().err());
        match result {
            Ok(()) => self.compare(span, &values),
            Err(_) if self.rig.has_injected() || values.iter().all(|&v| v == UNTOUCHED) => {
                Err(Stop::Unreadable)
            }
            Err(error) => Err(Stop::Wrong(format!("it showed {values:x?} with {error:?}"))),
        }
    }

    fn use_guard(&mut self, id: Id, span: Span) -> Result<(), Stop> {
        self.compare(span, self.guards[&id].values())?;
        if let Some(Guard::Write(values)) = self.guards.get_mut(&id) {
            scribble(values, id);
        }
        Ok(())
    }

    fn compare(&self, span: Span, values: &[u32]) -> Result<(), Stop> {
        let expected = self.model.values(span);
        if values == expected {
            return Ok(());
        }
        let writers: Vec<_> = self.model.writers(span).iter().collect();
        Err(Stop::Wrong(format!(
            "it showed {values:x?}, and the model has {expected:x?}, written by steps {writers:?}"
        )))
    }
}
