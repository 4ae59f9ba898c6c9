//! Checks every error that a run saw, and every one that it did not, against the rules of failure.
//!
//! Each command has a set of possible outcomes. The rules give it from those of the command's
//! sources, and whatever the run saw of the command narrows it. An empty set is a broken rule.

#![forbid(unsafe_code)]

use usm::{Error, ErrorKind};

use crate::cause::{identity, planner};
use crate::rules::Model;
use crate::set::{IDS, Id, Set};

// An outcome is one of these, or the step that planned a failure or made a gate that was dropped.
const WELL: Set = Set::of(IDS);
const STARVED: Set = Set::of(IDS + 1);
const INJECTED: Set = Set::of(IDS + 2);

/// Which call returned a result.
pub(crate) enum Call {
    /// A wait for a command.
    Wait(Id),
    /// A read of what these commands wrote.
    Read(Set),
    /// A wait for a queue, with these commands.
    Finish(Set),
}

/// What a run saw.
#[derive(Default)]
pub(crate) struct Transcript {
    /// In order, each with its step and its error.
    pub(crate) calls: Vec<(usize, Call, Option<Error>)>,
    /// The cause of each gate that was dropped.
    pub(crate) gates: Vec<(Id, Error)>,
    /// The host tasks that were submitted, and those that ran.
    pub(crate) tasks: Set,
    pub(crate) ran: Set,
}

struct Judge<'a> {
    model: &'a Model,
    transcript: &'a Transcript,
    /// [`INJECTED`] if a driver was made to fail, since any command may then fail by that.
    injected: Set,
    possible: [Set; IDS],
    /// The identity of each failure that an event showed.
    shown: [Option<usize>; IDS],
}

/// Returns whether a gate cancelled any command, or the first rule that is broken.
pub(crate) fn judge(
    model: &Model,
    transcript: &Transcript,
    injected: bool,
) -> Result<bool, String> {
    let injected = if injected { INJECTED } else { Set::NONE };
    let mut judge =
        Judge { model, transcript, injected, possible: [Set::ALL; IDS], shown: [None; IDS] };
    judge.narrow();
    judge.check_commands()?;
    judge.check_calls()?;
    Ok(model.commands.iter().any(|id| (judge.possible[id] - model.cancelled).is_empty()))
}

fn describe(outcomes: Set) -> String {
    let names = outcomes.iter().map(|id| match Set::of(id) {
        WELL => "success".into(),
        STARVED => "OutOfMemory".into(),
        INJECTED => "the injected error".into(),
        _ => format!("the failure of step {id}"),
    });
    if outcomes.len() > 16 {
        "anything else".into()
    } else {
        names.collect::<Vec<_>>().join(" or ")
    }
}

impl Judge<'_> {
    /// The outcome that a result shows. It is none if no step can explain the error.
    fn outcome(&self, error: &Option<Error>) -> Set {
        let Some(error) = error else { return WELL };
        let cause = match error.kind() {
            ErrorKind::KernelFault | ErrorKind::HostTask => planner(&error.to_string()),
            ErrorKind::Cancelled => {
                let mut gates = self.transcript.gates.iter();
                gates.find(|(_, cause)| identity(cause) == identity(error)).map(|(id, _)| *id)
            }
            ErrorKind::OutOfMemory if self.injected.is_empty() => return STARVED,
            ErrorKind::OutOfMemory | ErrorKind::Driver | ErrorKind::DeviceLost => {
                return self.injected;
            }
            _ => None,
        };
        cause.into_iter().collect()
    }

    fn restrict(&mut self, ids: Set, outcomes: Set) {
        ids.iter().for_each(|id| self.possible[id] = self.possible[id] & outcomes);
    }

    /// Takes in what was seen of each command.
    fn narrow(&mut self) {
        let (model, transcript) = (self.model, self.transcript);
        for (_, call, error) in &transcript.calls {
            match *call {
                Call::Wait(id) => {
                    self.restrict(Set::of(id), self.outcome(error));
                    self.shown[id] = error.as_ref().map(identity);
                }
                // A read that should have failed is reported as such, later.
                Call::Read(writers) if error.is_none() => {
                    self.restrict(writers, Set::ALL - STARVED - INJECTED);
                }
                _ => {}
            }
        }
        for id in transcript.tasks.iter() {
            let own = model.nodes[id].fault.map_or(WELL, Set::of);
            self.restrict(Set::of(id), if transcript.ran.has(id) { own } else { Set::ALL - own });
        }
    }

    /// The outcomes of what inherits from `sources`, and has `own` if none of them failed.
    fn derive(&self, sources: Set, own: Set) -> Set {
        let inherited = sources.iter().fold(Set::NONE, |all, id| all | self.possible[id]) - WELL;
        let may_run = sources.iter().all(|id| self.possible[id].meets(WELL));
        inherited | self.injected | if may_run { own } else { Set::NONE }
    }

    /// Fails if every source showed its cause, and `shown` is none of those.
    fn check_inherited(&self, sources: Set, shown: Option<usize>) -> Result<(), String> {
        let failed = sources.filter(|id| self.possible[id] != WELL);
        let is_another = |id: Id| self.shown[id].is_some() && self.shown[id] != shown;
        if shown.is_some()
            && self.injected.is_empty()
            && !failed.is_empty()
            && failed.iter().all(is_another)
        {
            return Err("has a cause of its own, and not that of what it depends on".into());
        }
        Ok(())
    }

    fn check_commands(&mut self) -> Result<(), String> {
        let model = self.model;
        for id in model.gates.iter() {
            self.possible[id] = if model.cancelled.has(id) { Set::of(id) } else { WELL };
        }
        for id in model.commands.iter() {
            let node = &model.nodes[id];
            let starved = if node.may_starve { STARVED } else { Set::NONE };
            let allowed = self.derive(node.sources, node.fault.map_or(WELL, Set::of) | starved);
            if !allowed.meets(self.possible[id]) {
                let mut calls = self.transcript.calls.iter();
                let error = calls.find(|(_, call, _)| matches!(call, Call::Wait(c) if *c == id));
                return Err(format!(
                    "the command of step {id} has to end in {}, but ended in {} (event: {:?})",
                    describe(allowed),
                    describe(self.possible[id]),
                    error.map(|(.., error)| error)
                ));
            }
            self.restrict(Set::of(id), allowed);
            self.check_inherited(node.sources, self.shown[id])
                .map_err(|problem| format!("the command of step {id} {problem}"))?;
        }
        Ok(())
    }

    fn check_calls(&self) -> Result<(), String> {
        // The causes that calls have returned, by identity and by outcome.
        let (mut returned, mut outcomes) = (Vec::new(), Set::NONE);
        // Those that no wait for a queue may return again. A lost device refuses a read with the
        // cause that its commands have too, and that is not yet a report of their failure.
        let mut spent = Vec::new();
        for (step, call, error) in &self.transcript.calls {
            let (outcome, shown) = (self.outcome(error), error.as_ref().map(identity));
            let wrong = |problem: String| format!("step {step} returned {error:?}, but {problem}");
            match *call {
                Call::Wait(id) if shown != self.shown[id] => {
                    return Err(wrong("the same event later had another cause".into()));
                }
                Call::Wait(_) => {}
                Call::Read(writers) => {
                    let allowed = self.derive(writers, WELL);
                    if !allowed.meets(outcome) {
                        return Err(wrong(format!("the rules give {}", describe(allowed))));
                    }
                    self.check_inherited(writers, shown).map_err(wrong)?;
                }
                Call::Finish(commands) => {
                    if shown.is_some_and(|cause| spent.contains(&cause)) {
                        return Err(wrong("an earlier call has returned that cause".into()));
                    }
                    let is_it = |id: Id| {
                        self.possible[id].meets(outcome - WELL)
                            && self.shown[id].is_none_or(|cause| Some(cause) == shown)
                    };
                    let is_news = |id: Id| match self.shown[id] {
                        Some(cause) => !returned.contains(&cause),
                        None => !self.possible[id].meets(WELL | outcomes),
                    };
                    match commands.iter().find(|&id| is_it(id) || is_news(id)) {
                        Some(id) if !is_it(id) => {
                            return Err(wrong(format!(
                                "no call has returned why the command of step {id} failed: {}",
                                describe(self.possible[id])
                            )));
                        }
                        // A download is a command of its queue too, and a driver may fail it.
                        None if error.is_some() && outcome != INJECTED => {
                            return Err(wrong("no command of the queue failed by that".into()));
                        }
                        _ => {}
                    }
                }
            }
            let is_loss = error.as_ref().is_some_and(|error| error.kind() == ErrorKind::DeviceLost);
            spent.extend(shown.filter(|_| !(is_loss && matches!(call, Call::Read(_)))));
            returned.extend(shown);
            outcomes |= outcome;
        }
        Ok(())
    }
}
