//! A finished group, which can be submitted again and again.
//!
//! Its *plan* is what it runs: its operations, fused as far as they can be. One that is replayed gets
//! a new plan when a fused kernel has become ready, or one of its arrays has been dropped.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::fusion::{Fate, FusedList, Part, Savings};
use super::operand::Operand;
use super::{Command, Queue};
use crate::execute::{Buffer, Event, Script, Step, Use, Work, prepare_stream};
use crate::graph::Access;
use crate::support::sync::Mutex;
use crate::support::{Because, ErrorKind, RangeMap, Result};

/// A finished group.
pub struct Recording {
    queue: Arc<Queue>,
    name: &'static str,
    is_repeated: bool,
    /// In the order of their ids.
    arrays: Vec<Buffer>,
    /// The operations as they were listed, and their plan. It is locked throughout a submission, so that
    /// no array loses its memory under a plan that still needs it.
    state: Mutex<(Vec<Part>, Option<Plan>)>,
}

struct Plan {
    script: Arc<Script>,
    /// Disjoint ranges, each of the array with that number. Those that are not elided come first, in
    /// the order of their numbers and then of their starts.
    uses: Vec<(usize, Range<usize>, Access)>,
    needs: Vec<Need>,
    savings: Savings,
    /// How many arrays had no other owner, if that mattered.
    dropped: Option<usize>,
    /// Whether it runs parts whose fused kernel was not ready.
    is_provisional: bool,
}

/// What a plan needs of an array.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Nothing,
    /// Kernels reach it.
    Reached,
    /// It is copied or filled, or given to a library.
    Moved,
}

impl Recording {
    pub(super) fn new(
        queue: Arc<Queue>,
        name: &'static str,
        is_repeated: bool,
        parts: Vec<Part>,
        arrays: Vec<Buffer>,
    ) -> Self {
        let recording = Self { queue, name, is_repeated, arrays, state: Mutex::new((parts, None)) };
        recording.update(&mut recording.state.lock());
        recording
    }

    fn number(&self, used: &Use) -> usize {
        self.arrays.partition_point(|array| array.view().storage.id < used.storage.id)
    }

    fn dropped(&self) -> usize {
        self.arrays.iter().filter(|array| array.view().storage.has_only_owners(1)).count()
    }

    /// The plan, which is made anew if a better one is to be had.
    fn update<'s>(&self, (parts, plan): &'s mut (Vec<Part>, Option<Plan>)) -> &'s Plan {
        let is_outdated = |plan: &Plan| {
            self.is_repeated
                && (plan.is_provisional
                    || plan.dropped.is_some_and(|count| count != self.dropped()))
        };
        if plan.as_ref().is_none_or(is_outdated) {
            let (fused, dropped) = (self.fuse(parts), self.dropped());
            match plan {
                Some(plan) if fused.is_provisional => plan.is_provisional = true,
                _ => *plan = Some(self.plan(parts, fused, dropped)),
            }
        }
        let plan = plan.as_ref().expect("it has just been made");
        // An array that no operation uses is not among `uses`, and so keeps its memory. An
        // algorithm's input is one, once `Command::algorithm` has split off the first launch.
        let elided = plan.uses.iter().filter(|(array, ..)| plan.needs[*array] == Need::Nothing);
        elided.for_each(|(array, ..)| self.arrays[*array].view().storage.discard());
        plan
    }

    fn fuse(&self, parts: &[Part]) -> FusedList {
        let Some(window) = &self.queue.window else { return FusedList::unchanged(parts) };
        let fate = |run: Range<usize>, used: &Use| {
            let is_same = |other: &&Use| other.storage.id == used.storage.id;
            let uses_in =
                |some: Range<usize>| parts[some].iter().flat_map(|part| &part.uses).filter(is_same);
            // A replay would find what the one before it left.
            let is_carried = self.is_repeated && {
                let first = uses_in(0..run.end).next();
                first.is_none_or(|own| {
                    own.access.needs_contents()
                        || uses_in(0..run.end).any(|other| other.range != own.range)
                })
            };
            if is_carried
                || uses_in(run.end..parts.len()).next().is_some()
                || !used.storage.has_only_owners(1)
            {
                return Fate::Kept;
            }
            window.temporaries.note(used.storage.bytes);
            let is_first = !self.is_repeated && uses_in(0..run.start).next().is_none();
            Fate::Dropped { is_blank: is_first && used.storage.is_blank(&used.range, None) }
        };
        window.fuser.fuse_all(parts, self.is_repeated, fate)
    }

    fn plan(&self, listed: &[Part], fused: FusedList, dropped: usize) -> Plan {
        let mut needs = vec![Need::Nothing; self.arrays.len()];
        for part in &fused.parts {
            let need =
                if matches!(part.work, Work::Launch(_)) { Need::Reached } else { Need::Moved };
            for number in part.uses.iter().map(|used| self.number(used)) {
                needs[number] = needs[number].max(need);
            }
        }
        // Order and failure are those of the operations as they were listed.
        let mut all =
            Vec::from_iter(self.arrays.iter().map(|array| RangeMap::new(array.view().bytes())));
        for used in listed.iter().flat_map(|part| &part.uses) {
            all[self.number(used)]
                .update(&used.range, |_, own| *own = Some(Access::then(*own, used.access)));
        }
        // If a kernel faults before it stores, a later one finds what the block held before. Only
        // in a group that is watched could anyone see that.
        let is_watched = listed.iter().any(|part| part.work.is_watched());
        let safe =
            |access| if is_watched && access == Access::Store { Access::Update } else { access };
        let mut uses = Vec::new();
        for (number, all) in all.iter().enumerate() {
            uses.extend(all.runs().filter_map(|(range, own)| Some((number, range, safe((*own)?)))));
        }
        uses.sort_by_key(|(number, ..)| needs[*number] == Need::Nothing);
        let stored = uses.partition_point(|(number, ..)| needs[*number] != Need::Nothing);

        // An operand may span several uses, but they are side by side in one copy of the array.
        let place = |used: &Use| {
            let start = (self.number(used), used.range.start);
            let first =
                uses[..stored].partition_point(|(array, range, _)| (*array, range.end) <= start);
            (first, start.1 - uses[first].1.start)
        };
        let step =
            |part: Part| Step { places: part.uses.iter().map(place).collect(), work: part.work };
        let steps = fused.parts.into_iter().map(step).collect();
        Plan {
            script: Arc::new(Script::new(self.name, steps, stored, self.is_repeated)),
            uses,
            needs,
            savings: fused.savings,
            dropped: fused.has_chain.then_some(dropped),
            is_provisional: fused.is_provisional,
        }
    }

    fn operands<'r>(
        &'r self,
        Plan { script, uses, needs, .. }: &Plan,
    ) -> SmallVec<[Operand<'r>; 8]> {
        let operand = |(array, range, access): &(usize, Range<usize>, Access)| {
            let (device, view) =
                (&self.queue.device, self.arrays[*array].view().slice(range.clone()));
            // A stream copies only mirrors, and a recording or a stored pointer has their addresses.
            let operand = match needs[*array] {
                Need::Nothing => Operand { is_elided: true, ..Operand::home(view, *access) },
                Need::Reached if !script.is_repeated && !script.follows_pointers => {
                    Operand::on(device, view, *access)
                }
                Need::Reached | Need::Moved => Operand::fixed(device, view, *access),
            };
            Operand { borrowed: false, ..operand }
        };
        uses.iter().map(operand).collect()
    }

    /// The whole of it, to be postponed.
    pub(super) fn as_part(&self) -> Part {
        let mut state = self.state.lock();
        let plan = self.update(&mut state);
        let uses = self.operands(plan).into_iter().map(Operand::to_use).collect();
        Part { work: Work::Script { script: plan.script.clone(), native: None }, uses }
    }
}

impl Command<'_> {
    /// Submits the operations of a group.
    pub fn replay(&self, recording: &Recording) -> Result<Event> {
        let device = &self.queue.device;
        if !Arc::ptr_eq(device, &recording.queue.device) {
            return Err(ErrorKind::InvalidArgument.because(format!(
                "cannot replay on {} what was recorded for another device, {}; record it again",
                device.name(),
                recording.queue.device.name()
            )));
        }
        let mut state = recording.state.lock();
        let plan @ Plan { script, .. } = recording.update(&mut state);
        prepare_stream(device, self.queue.stream, script.is_repeated, script.prints)?;
        let operands = recording.operands(plan);
        self.admit_operands(&operands)?;
        let work = Work::Script { script: script.clone(), native: None };
        let event = self
            .try_submit((Some(device), self.queue.stream), work, &operands)
            .ok_or_else(|| {
                ErrorKind::InvalidArgument.because(
                "cannot submit the group: the host is reading an array that it writes, or writing \
                 one that it uses, through a guard or in an upload or download on another thread",
            )
            })?;
        plan.savings.count(device);
        Ok(event)
    }
}
