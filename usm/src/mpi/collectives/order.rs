//! The collectives that are outstanding, in the order in which MPI has to start them.
//!
//! One at a time is being agreed on. The next one's headers go only after this one's data or notes,
//! so every rank makes the same series of calls. The data of several may be moving at once.

use std::collections::VecDeque;
use std::task::{Poll, Waker};

use usm_runtime::Gate;

use super::calls::{Gathering, Progress, Started};
use super::signature::{Operation, Signature};
use super::staging::Staged;
use super::verdict::{Problem, Report};
use crate::mpi::session::Session;
use crate::{Error, HostArray};

/// One rank's part in a collective.
pub(in crate::mpi) struct Collective {
    pub(super) signature: Signature,
    /// `None` for a call that was refused, and for `finalize`.
    pub(super) staged: Option<Staged>,
    /// Why this rank has nothing to give.
    pub(super) failure: Option<Error>,
}

/// A collective whose headers are being gathered, or whose notes are once those show a problem.
struct Agreement {
    collective: Collective,
    report: Report,
    problem: Option<Problem>,
    gathering: Gathering,
}

#[derive(Default)]
pub(in crate::mpi) struct Collectives {
    waiting: VecDeque<Collective>,
    agreement: Option<Agreement>,
    /// Each with its staging arrays, and the gate of the rest of its command.
    transfers: Vec<(Started<[HostArray<u8>; 2]>, Gate)>,
}

impl Collective {
    /// The last collective of a rank that finalises.
    pub(in crate::mpi) fn last() -> Self {
        Self {
            signature: Signature::new::<u8>(Operation::Finalize, 0),
            staged: None,
            failure: None,
        }
    }

    /// Whether its input has been staged, or has failed. If not, `waker` is woken when it has.
    fn is_ready(&mut self, waker: &Waker) -> bool {
        let Some(staged) = &self.staged else { return true };
        let Poll::Ready(outcome) = staged.poll(waker) else { return false };
        self.failure = outcome.err();
        true
    }

    /// A rank's own failure comes before any that it has heard of.
    fn fail(self, cause: Error) {
        if let Some(staged) = self.staged {
            staged.fail(self.failure.unwrap_or(cause));
        }
    }
}

impl Collectives {
    pub(in crate::mpi) fn add(&mut self, collective: Collective) {
        self.waiting.push_back(collective);
    }

    pub(in crate::mpi) fn is_empty(&self) -> bool {
        self.waiting.is_empty() && !self.is_agreeing() && !self.is_transferring()
    }

    /// Whether one is waiting for the other ranks.
    pub(in crate::mpi) fn is_agreeing(&self) -> bool {
        self.agreement.is_some()
    }

    pub(in crate::mpi) fn is_transferring(&self) -> bool {
        !self.transfers.is_empty()
    }

    /// Moves on whatever can, without waiting, and says whether anything did. `waker` is woken when
    /// one that could not start can.
    pub(in crate::mpi) fn advance(&mut self, session: &Session, waker: &Waker) -> bool {
        let mut has_moved = false;
        while self.agree(session) || self.open(session, waker) {
            has_moved = true;
        }
        let before = self.transfers.len();
        for (transfer, done) in std::mem::take(&mut self.transfers) {
            match transfer.poll(session) {
                Ok(Progress::Running(transfer)) => self.transfers.push((transfer, done)),
                Ok(Progress::Finished(memory)) => {
                    // Memory goes first, so that whoever sees the command end sees it released.
                    drop(memory);
                    done.open();
                }
                Err(cause) => done.fail(cause),
            }
        }
        has_moved || self.transfers.len() < before
    }

    /// Starts to gather the headers of the oldest collective, and says whether it could.
    fn open(&mut self, session: &Session, waker: &Waker) -> bool {
        let is_free = !self.is_agreeing();
        let Some(collective) = self.waiting.pop_front_if(|next| is_free && next.is_ready(waker))
        else {
            return false;
        };
        let report =
            Report::new(&collective.signature, session.position.rank, collective.failure.as_ref());
        // SAFETY: every rank starts each collective so, after all calls for the one before.
        match unsafe { Gathering::of(session, report.header.clone()) } {
            Ok(gathering) => {
                self.agreement = Some(Agreement { collective, report, problem: None, gathering })
            }
            Err(cause) => collective.fail(cause),
        }
        true
    }

    /// Takes the next step if the gathering has ended, and says whether it has.
    fn agree(&mut self, session: &Session) -> bool {
        let Some(Agreement { collective, report, mut problem, gathering }) = self.agreement.take()
        else {
            return false;
        };
        let (next, has_moved) = match (gathering.poll(session), &problem) {
            (Ok(Progress::Running(gathering)), _) => (Ok(gathering), false),
            (Err(cause), _) => (Err(cause), true),
            (Ok(Progress::Finished([_, notes])), Some(problem)) => {
                // A rank that finalises answers each further collective, until all ranks finalise.
                if matches!(collective.signature.operation, Operation::Finalize) {
                    self.waiting.push_front(Collective::last());
                }
                (Err(problem.error(&collective.signature, &notes)), true)
            }
            (Ok(Progress::Finished([_, headers])), None) => {
                problem = Problem::among(&headers);
                let Some(problem) = &problem else {
                    // SAFETY: the headers show that all ranks have this signature and no failure.
                    // So each has staged its input, and does this next.
                    let start =
                        |staged: Staged| unsafe { staged.start(session, &collective.signature) };
                    self.transfers.extend(collective.staged.and_then(start));
                    return true;
                };
                // SAFETY: every rank finds the same problem in the same headers, and does this next.
                (unsafe { Gathering::of(session, report.note_for(problem)) }, true)
            }
        };
        match next {
            Ok(gathering) => {
                self.agreement = Some(Agreement { collective, report, problem, gathering })
            }
            Err(cause) => collective.fail(cause),
        }
        has_moved
    }
}
