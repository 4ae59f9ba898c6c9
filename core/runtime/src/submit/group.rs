//! Several operations as one command, which can be submitted again and again.
//!
//! A group keeps no borrow. It shares the ownership of its arrays instead, and is refused if it
//! meets a guard. Its uses are the union of its operations', and those run in order on one stream.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use usm_language::launch::Geometry;

use super::listing::{Listing, Uses};
use super::operand::Operand;
use super::{Call, Command, Indirect, Listed, Queue, fill, launch};
use crate::driver::{Sharing, Space};
use crate::execute::{Buffer, Event, Kind, Script, Step, View, Work, check_device, prepare_stream};
use crate::graph::Access;
use crate::support::{Because, ErrorKind, RangeMap, Result};

/// Operations that are being collected.
pub struct Group {
    queue: Arc<Queue>,
    /// Each with its operands, as the number of an array and a first byte.
    steps: Vec<Step>,
    arrays: Vec<Buffer>,
    uses: Arc<Uses>,
    /// The numbers of the arrays that are copied or filled.
    moved: Vec<usize>,
    /// The number of each array, by its id.
    numbers: FxHashMap<u64, usize>,
    /// What later kernels reach through stored pointers.
    declared: BTreeMap<(u64, [usize; 2], bool), Buffer>,
}

/// A finished group.
pub struct Recording {
    queue: Arc<Queue>,
    script: Arc<Script>,
    arrays: Vec<Buffer>,
    /// Disjoint ranges, in the order of their arrays' numbers and then of their starts.
    uses: Vec<(usize, Range<usize>, Access)>,
    moved: Vec<usize>,
}

/// What a use and a later one amount to. Only the first decides whether old contents matter.
fn then(first: Option<Access>, second: Access) -> Access {
    match first {
        None => second,
        Some(Access::Read) if second.writes() => Access::Update,
        Some(first) => first,
    }
}

impl Group {
    /// An empty group for the device of `queue`.
    pub fn new(queue: &Arc<Queue>) -> Self {
        let (steps, arrays, uses, moved, numbers, declared) = Default::default();
        Self { queue: queue.clone(), steps, arrays, uses, moved, numbers, declared }
    }

    /// Notes that this thread runs the user's code that lists the operations.
    pub fn list(&self, is_recording: bool) -> Listed {
        Listing { queue: self.queue.id, is_recording, uses: self.uses.clone() }.open()
    }

    /// Declares an array that the later kernels reach through stored pointers.
    pub fn declare(&mut self, Indirect { view, writes }: Indirect<'_>) -> Result<()> {
        self.check_reach("declare", view)?;
        view.note_borrow(if writes { Access::Update } else { Access::Read });
        self.declared
            .entry((view.storage.id, [view.range().start, view.range().end], writes))
            .or_insert_with(|| view.share());
        Ok(())
    }

    /// Adds a launch.
    ///
    /// # Safety
    ///
    /// As for [`Command::launch`].
    pub unsafe fn launch(&mut self, range: Geometry, call: Call<'_>) -> Result<()> {
        let (queue, declared) = (self.queue.clone(), std::mem::take(&mut self.declared));
        let indirect = declared.iter().map(|(&(_, [start, end], writes), array)| {
            let view = array.view().slice(start..end);
            Operand { borrowed: false, ..Indirect { view, writes }.on(&queue.device) }
        });
        let added = launch::plan(&queue, range, call, indirect, |work, uses| self.add(work, uses));
        self.declared = declared;
        added
    }

    /// Adds a copy.
    ///
    /// # Safety
    ///
    /// As for [`Command::copy`].
    pub unsafe fn copy(&mut self, from: View<'_>, to: View<'_>) -> Result<()> {
        self.check_reach("copy", from).and_then(|()| self.check_reach("copy to", to))?;
        if to.bytes() == 0 {
            return Ok(());
        }
        if self.is_out_of_reach(from) && self.is_out_of_reach(to) {
            let stop = Buffer::new(&self.queue, Kind::Device, to.bytes(), 1)?;
            self.add_copy(from, stop.view());
            self.add_copy(stop.view(), to);
        } else {
            self.add_copy(from, to);
        }
        Ok(())
    }

    /// Adds an upload of what `data` holds now.
    ///
    /// # Safety
    ///
    /// As for [`Command::upload`].
    pub unsafe fn upload(&mut self, data: &[u8], to: View<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(Buffer::snapshot(&self.queue.device, data)?.view(), to) }
    }

    /// Adds a fill.
    ///
    /// # Safety
    ///
    /// As for [`Command::fill`].
    pub unsafe fn fill(&mut self, to: View<'_>, value: &[u8]) -> Result<()> {
        self.check_reach("fill", to)?;
        if to.bytes() == 0 {
            return Ok(());
        }
        let device = self.queue.device.clone();
        let stop = self
            .is_out_of_reach(to)
            .then(|| Buffer::new(&self.queue, Kind::Device, to.bytes(), device.info().alignment))
            .transpose()?;
        let target =
            Operand::on(&device, stop.as_ref().map_or(to, Buffer::view), Access::Overwrite);
        fill::plan(Some(&device), target, value, |work, uses| self.add(work, uses))?;
        stop.iter().for_each(|stop| self.add_copy(stop.view(), to));
        Ok(())
    }

    fn check_reach(&self, verb: &str, view: View<'_>) -> Result<()> {
        check_device(view, &self.queue.device).map_err(|problem| {
            ErrorKind::InvalidArgument.because(format!(
                "a group runs on {} alone, and cannot {verb} an array that {problem}",
                self.queue.device.name()
            ))
        })
    }

    /// Whether the view is in host memory that a stream can only copy to or from the device's own.
    fn is_out_of_reach(&self, view: View<'_>) -> bool {
        let device = &self.queue.device;
        device.info().sharing <= Sharing::Discrete
            && view.storage.home.space == Space::Host
            && !view.storage.is_mirrored_on(device)
    }

    fn add_copy(&mut self, from: View<'_>, to: View<'_>) {
        let operands = [Operand::home(from, Access::Read), Operand::home(to, Access::Overwrite)];
        self.add(Work::Copy { bytes: to.bytes() }, &operands);
    }

    fn add(&mut self, work: Work, operands: &[Operand<'_>]) {
        let (mut places, mut uses) = (SmallVec::new(), self.uses.lock());
        for &Operand { view, access, borrowed, .. } in operands {
            if borrowed {
                view.note_borrow(access);
            }
            let number = *self.numbers.entry(view.storage.id).or_insert_with(|| {
                self.arrays.push(view.share());
                self.arrays.len() - 1
            });
            let all =
                uses.entry(view.storage.id).or_insert_with(|| RangeMap::new(view.storage.bytes));
            all.update(&view.range(), |_, all| *all = Some(then(*all, access)));
            self.moved.extend((!matches!(work, Work::Launch(_))).then_some(number));
            places.push((number, view.range().start));
        }
        self.steps.push(Step { work, places });
    }

    /// Ends the group, whose commands get this name. If it is to be `repeated`, the driver is asked
    /// to keep its operations.
    pub fn finish(mut self, name: &'static str, repeated: bool) -> Recording {
        // If a kernel faults before it stores, a later one finds what the block held before. Only
        // in a group that is watched could anyone see that.
        let is_watched = self.steps.iter().any(|step| step.work.is_watched());
        let safe =
            |access| if is_watched && access == Access::Store { Access::Update } else { access };
        let (mut uses, listed) = (Vec::new(), self.uses.lock());
        for (number, array) in self.arrays.iter().enumerate() {
            let runs = listed[&array.view().storage.id].runs();
            uses.extend(runs.filter_map(|(range, all)| Some((number, range, safe((*all)?)))));
        }
        // An operand may span several uses, but they are side by side in one copy of the array.
        for place in self.steps.iter_mut().flat_map(|step| &mut step.places) {
            let first = uses.partition_point(|(array, range, _)| (*array, range.end) <= *place);
            *place = (first, place.1 - uses[first].1.start);
        }
        let script = Arc::new(Script::new(name, self.steps, uses.len(), repeated));
        self.moved.sort_unstable();
        Recording { queue: self.queue, script, arrays: self.arrays, uses, moved: self.moved }
    }
}

impl Command<'_> {
    /// Submits the operations of a group.
    pub fn replay(&self, recording: &Recording) -> Result<Event> {
        let (device, script) = (&self.queue.device, &recording.script);
        if !Arc::ptr_eq(device, &recording.queue.device) {
            return Err(ErrorKind::InvalidArgument.because(format!(
                "cannot replay on {} what was recorded for another device, {}; record it again",
                device.name(),
                recording.queue.device.name()
            )));
        }
        prepare_stream(device, self.queue.stream, script.is_repeated, script.prints)?;
        let operand = |(array, range, access): &(usize, Range<usize>, Access)| {
            let view = recording.arrays[*array].view().slice(range.clone());
            // A stream copies only mirrors, and a recording or a stored pointer has their addresses.
            let needs_mirror = script.is_repeated
                || script.follows_pointers
                || recording.moved.binary_search(array).is_ok();
            let operand = if needs_mirror { Operand::fixed } else { Operand::on };
            Operand { borrowed: false, ..operand(device, view, *access) }
        };
        let operands: SmallVec<[_; 8]> = recording.uses.iter().map(operand).collect();
        self.admit_operands(&operands)?;
        let work = Work::Script { script: script.clone(), native: None };
        self.try_submit((Some(device), self.queue.stream), work, &operands).ok_or_else(|| {
            ErrorKind::InvalidArgument.because(
                "cannot submit the group: the host is reading an array that it writes, or writing \
                 one that it uses, through a guard or in an upload or download on another thread",
            )
        })
    }
}
