//! Guesses what is worth postponing, and which arrays will be temporaries.
//!
//! Postponing a launch that nothing joins costs time. So a kernel is postponed only while it has
//! *credit*. It gets some when a launch that could have joined it comes before it has ended, and more
//! when it does start a chain. Each wait in vain costs one. A wrong guess never changes a result.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smallvec::SmallVec;
use usm_language::chain::Action;

use super::Part;
use crate::execute::{Reach, Work};
use crate::submit::operand::Operand;

/// The credit of a kernel that could have started a chain, and of one that has.
const HOPEFUL: i16 = 4;
const PROVEN: i16 = 8;

/// The debt of one that has held up the device for nothing. Each launch that could have joined it pays one.
const DEBT: i16 = -128;

pub(super) struct Predictor {
    /// By a hash of the kernel.
    credit: [i16; 256],
    /// The last operation, if it was not postponed and another could join it.
    last: Option<(usize, Option<usize>)>,
    last_uses: SmallVec<[Touch; 6]>,
    /// The last few loops that were cut between their rounds, the latest last.
    rounds: SmallVec<[Round; 4]>,
}

/// The id of an array, the bytes that are used, whether they are written, and whether element by element.
type Touch = (u64, Range<usize>, bool, bool);

/// What tells a whole round of a loop from the start of one.
#[derive(PartialEq, Eq)]
struct Round {
    first: Action,
    parts: usize,
    /// How many of its uses are of arrays that have been dropped.
    dropped: usize,
}

impl Round {
    /// These parts as a round, if `next` starts as they do.
    fn before(parts: &[Part], next: &Part) -> Option<Self> {
        let first =
            parts.first()?.work.action().ok().filter(|&own| next.work.action() == Ok(own))?;
        let uses = parts.iter().flat_map(|part| &part.uses);
        let dropped = uses.filter(|used| used.storage.has_only_owners(0)).count();
        Some(Self { first, parts: parts.len(), dropped })
    }
}

fn slot(action: Action) -> usize {
    match action {
        Action::Kernel(entry) => {
            std::ptr::from_ref(entry).addr().wrapping_mul(0x9e37_79b9) >> 16 & 0xff
        }
        Action::Fill => 0,
        Action::Copy => 1,
    }
}

impl Predictor {
    pub(super) fn new() -> Self {
        Self { credit: [0; 256], last: None, last_uses: SmallVec::new(), rounds: SmallVec::new() }
    }

    /// Whether to postpone an operation that finds the window empty. It also learns whether this
    /// operation could have joined the one before it. `is_busy` says that that one may not have
    /// ended.
    pub(super) fn expects_chain(
        &mut self,
        work: &Work,
        operands: &[Operand<'_>],
        is_busy: bool,
    ) -> bool {
        let last = self.last.take().filter(|_| is_busy);
        let Ok(action) = work.action() else { return false };
        let (items, has_credit) = (work.items(), self.credit[slot(action)] > 0);
        let uses = operands.iter().enumerate().map(|(number, own)| {
            (
                own.view.storage.id,
                own.view.range(),
                own.access.writes(),
                work.reach(number) != Reach::Any,
            )
        });
        if let Some((slot, last_items)) = last {
            let (mut shares, mut conflicts) = (false, false);
            for (id, range, writes, is_own) in uses.clone() {
                for (_, other, wrote, was_own) in self.last_uses.iter().filter(|last| last.0 == id)
                {
                    let overlaps = range.start < other.end && other.start < range.end;
                    shares |= overlaps;
                    conflicts |=
                        overlaps && (writes || *wrote) && !(is_own && *was_own && range == *other);
                }
            }
            let fits = match (last_items, items) {
                (Some(a), Some(b)) => a == b && shares,
                (None, None) => false,
                _ => shares,
            };
            // Launches that share nothing gain only if they are different steps of one computation.
            let is_step = items.is_some() && last_items == items && slot != self::slot(action);
            if (fits || is_step) && !conflicts {
                let credit = &mut self.credit[slot];
                *credit = if *credit < 0 { *credit + 1 } else { HOPEFUL.max(*credit) };
            }
        }
        if work.reduces() {
            return false;
        } else if has_credit {
            return true;
        }
        self.last = Some((slot(action), items));
        self.last_uses.clear();
        self.last_uses.extend(uses);
        false
    }

    /// Learns that nothing from `next` on has read what these parts wrote.
    pub(super) fn note_round(&mut self, parts: &[Part], next: &Part) {
        if let Some(round) = Round::before(parts, next) {
            self.rounds.retain(|known| known.first != round.first);
            if self.rounds.len() == self.rounds.inline_size() {
                self.rounds.remove(0);
            }
            self.rounds.push(round);
        }
    }

    /// Whether these parts are likely to be cut from `next`, whatever follows it. They need wait no longer.
    pub(super) fn ends_round(&self, parts: &[Part], next: &Part) -> bool {
        self.rounds.iter().any(|known| {
            known.parts == parts.len() && Round::before(parts, next).as_ref() == Some(known)
        })
    }

    /// Learns that this operation has started a chain.
    pub(super) fn reward(&mut self, work: &Work) {
        if let Ok(action) = work.action() {
            self.credit[slot(action)] = PROVEN;
        }
    }

    /// Learns that this operation was postponed in vain. The delay `was_costly` unless the program
    /// asked for the result straight away.
    pub(super) fn charge(&mut self, work: &Work, was_costly: bool) {
        if let Ok(action) = work.action() {
            let credit = &mut self.credit[slot(action)];
            *credit = if *credit <= 1 && was_costly { DEBT } else { (*credit - 1).max(0) };
        }
    }
}

/// The sizes of the last few arrays that were dropped before the launch that writes them had started.
#[derive(Default)]
pub(crate) struct Temporaries {
    sizes: [AtomicUsize; 8],
    next: AtomicUsize,
}

impl Temporaries {
    pub(crate) fn has(&self, bytes: usize) -> bool {
        bytes > 0 && self.sizes.iter().any(|size| size.load(Relaxed) == bytes)
    }

    pub(crate) fn note(&self, bytes: usize) {
        if !self.has(bytes) {
            self.sizes[self.next.fetch_add(1, Relaxed) % self.sizes.len()].store(bytes, Relaxed);
        }
    }
}
