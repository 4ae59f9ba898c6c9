//! Runs a program through the API of `usm`, in step with the model.

mod arrays;
mod step;
mod submit;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrays::{Guard, Owner, Part};
use submit::TaskLog;
use usm::{Error, ErrorKind, Event, Gate, Queue, Recording};

use crate::counts::Counts;
use crate::judge::{Call, Transcript, judge};
use crate::program::{Fusion, Program, Span, Step};
use crate::rig::Rig;
use crate::rules::Model;
use crate::set::Id;

/// The handles of a running program.
struct Run<'a> {
    rig: &'a Rig,
    model: Model,
    fuses: bool,
    transcript: Transcript,
    counts: Counts,
    /// The errors of calls that submitted nothing.
    refusals: Vec<Error>,
    /// They are dropped before the arrays that they borrow.
    guards: BTreeMap<Id, Guard>,
    arrays: BTreeMap<Id, Owner>,
    queues: BTreeMap<usize, Queue>,
    gates: BTreeMap<Id, Gate>,
    events: BTreeMap<Id, Event>,
    recordings: BTreeMap<Id, Recording>,
    task_log: TaskLog,
    /// What each host task has to be given, if it runs.
    task_inputs: BTreeMap<Id, Vec<u32>>,
}

/// What a run that broke no rule did.
pub(crate) struct Report {
    pub(crate) counts: Counts,
    /// Every error that a call returned.
    pub(crate) errors: Vec<Error>,
}

/// Runs a program, and says which rule it broke first. `progress` follows the number of the step.
pub(crate) fn run(rig: &Rig, program: &Program, progress: &AtomicUsize) -> Result<Report, String> {
    let before = rig.statistics();
    rig.devices().zip(&program.limits).for_each(|(device, &limit)| device.set_memory_limit(limit));
    let mut run = Run::new(rig, program)?;

    let mut ids = (0..).inspect(|&id| progress.store(id, Ordering::Relaxed));
    let mut take = |run: &mut Run<'_>, step: &Step| {
        let id = ids.next().expect("the numbers do not end");
        run.step(id, step).map_err(|problem| format!("step {id}, `{}`: {problem}", step.text(id)))
    };
    program.steps.iter().try_for_each(|step| take(&mut run, step))?;
    run.model.unblocking().iter().try_for_each(|step| take(&mut run, step))?;
    // Either the queues or the arrays are the first to report what is left.
    let reads_first = program.steps.len().is_multiple_of(2);
    for reads in [reads_first, !reads_first] {
        if reads {
            run.model.survey().iter().try_for_each(|step| take(&mut run, step))?;
            continue;
        }
        for queue in run.model.live.queues.iter() {
            // Each wait returns one cause, and the judge refuses one that is repeated.
            for _ in 0..=run.model.submitted[queue].len() + 1 {
                take(&mut run, &Step::Finish(queue))?;
                if matches!(run.transcript.calls.last(), Some((.., None))) {
                    break;
                }
            }
        }
    }
    run.model.live.events.iter().try_for_each(|event| take(&mut run, &Step::Wait(event)))?;

    let mut report = run.end()?;
    report.counts.note_statistics(before, rig.statistics());
    Ok(report)
}

impl<'a> Run<'a> {
    fn new(rig: &'a Rig, program: &Program) -> Result<Self, String> {
        let queues = program.queues.iter().enumerate().map(|(index, setup)| {
            let builder = Queue::builder(rig.device(setup.device)).staging(setup.staging);
            let builder = match program.fusion {
                Fusion::Eager => usm::__private::fusing_eagerly(builder),
                own => builder.fusion(own == Fusion::On),
            };
            let queue = builder.in_order(setup.in_order).profiling(setup.profiling).build();
            Ok((index, queue.map_err(|error| format!("no queue: {error:?}"))?))
        });
        Ok(Self {
            rig,
            model: Model::new(&rig.traits(), program),
            fuses: program.fusion != Fusion::Off,
            transcript: Transcript::default(),
            counts: Counts { programs: 1, ..Counts::default() },
            refusals: Vec::new(),
            guards: BTreeMap::new(),
            arrays: BTreeMap::new(),
            queues: queues.collect::<Result<_, String>>()?,
            gates: BTreeMap::new(),
            events: BTreeMap::new(),
            recordings: BTreeMap::new(),
            task_log: TaskLog::default(),
            task_inputs: BTreeMap::new(),
        })
    }

    /// A span of a step that the model allows.
    fn part(&self, span: Span) -> Part {
        // SAFETY: `Model::allows` is the borrow checker's rule: no step conflicts with a live guard
        // or drops its array, and an operation's spans are disjoint. Other parts end with the step.
        unsafe { self.arrays[&span.array].part(span.range()) }
    }

    fn note(&mut self, id: Id, call: Call, error: Option<&Error>) {
        self.transcript.calls.push((id, call, error.cloned()));
    }

    /// Drops everything, and checks what can be checked only then.
    fn end(mut self) -> Result<Report, String> {
        for gate in self.model.cancelled.iter() {
            let cause = self.events[&gate].wait().err();
            let cause = cause.filter(|cause| cause.kind() == ErrorKind::Cancelled);
            self.transcript.gates.push((gate, cause.ok_or("a dropped gate was not cancelled")?));
        }
        drop((self.guards, self.arrays, self.queues, self.events, self.recordings));
        // A host task of a dropped queue may be all that is left, and it holds the log.
        crate::rig::eventually(|| match std::sync::Arc::strong_count(&self.task_log) {
            1 => Ok(()),
            _ => Err("a host task was neither run nor dropped".into()),
        })?;
        self.rig.check_clean()?;

        for (id, given) in self.task_log.lock().expect("no task panics under the lock").iter() {
            let expected = self.task_inputs.get(id);
            if expected != Some(given) {
                return Err(format!(
                    "the task of step {id} was given {given:x?}, not {expected:x?}"
                ));
            }
            self.transcript.ran.insert(*id);
        }
        let cancelled = judge(&self.model, &self.transcript, self.rig.has_injected())?;

        let errors = self.transcript.calls.into_iter().filter_map(|(.., error)| error);
        let errors: Vec<_> = errors.chain(self.refusals).collect();
        let saw = |kind| u64::from(errors.iter().any(|error| error.kind() == kind));
        let starvable = self.model.commands.filter(|id| self.model.nodes[id].may_starve);
        let counts = Counts {
            commands: self.model.commands.len() as u64,
            starvable: starvable.len() as u64,
            cancellation: cancelled.into(),
            kernel_fault: saw(ErrorKind::KernelFault),
            task_failure: saw(ErrorKind::HostTask),
            out_of_memory: saw(ErrorKind::OutOfMemory),
            refused_replay: saw(ErrorKind::InvalidArgument),
            ..self.counts
        };
        Ok(Report { counts, errors })
    }
}
