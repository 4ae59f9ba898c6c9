//! Collecting several operations, to be one command.
//!
//! A group keeps no borrow. It shares the ownership of its arrays instead, and is refused if it
//! meets a guard. Its uses are the union of its operations', and those run in order on one stream.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::launch::Geometry;

use super::fusion::Part;
use super::listing::{Listing, Uses};
use super::operand::Operand;
use super::{Call, Command, Indirect, Listed, Queue, Recording, fill, launch};
use crate::driver::library::Product;
use crate::driver::{Sharing, Space};
use crate::execute::{Buffer, Event, Kind, Use, View, Work, check_device};
use crate::graph::Access;
use crate::support::{Because, ErrorKind, RangeMap, Result};

/// Operations that are being collected.
pub struct Group {
    queue: Arc<Queue>,
    parts: Vec<Part>,
    /// A share of each array, by its id.
    arrays: BTreeMap<u64, Buffer>,
    /// What the operations so far do to each array, for `listing` to check against. It is kept only
    /// if the user's code lists the operations.
    uses: Option<Arc<Uses>>,
    /// What later kernels reach through stored pointers.
    declared: BTreeMap<(u64, [usize; 2], bool), Buffer>,
    /// Where its reductions keep their partial results.
    scratch: Vec<Buffer>,
}

impl Group {
    /// An empty group for the device of `queue`.
    pub fn new(queue: &Arc<Queue>) -> Self {
        let (parts, arrays, uses, declared, scratch) = Default::default();
        Self { queue: queue.clone(), parts, arrays, uses, declared, scratch }
    }

    /// Notes that this thread runs the user's code that lists the operations.
    pub fn list(&mut self, is_recording: bool) -> Listed {
        Listing {
            queue: self.queue.id,
            is_recording,
            uses: self.uses.get_or_insert_default().clone(),
        }
        .open()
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
        let mut scratch = std::mem::take(&mut self.scratch);
        let added = launch::plan(&queue, range, call, indirect, &mut scratch, |work, uses| {
            self.add(work, uses)
        });
        (self.declared, self.scratch) = (declared, scratch);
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

    /// Adds a product if a library takes it, and returns the name for a command that is only that.
    /// It `replaces` `c` if it writes all of the view, and reads none of it.
    ///
    /// # Safety
    ///
    /// The product is as its type says, and each matrix lies within its view. That of `c` is
    /// [exclusive](crate::View).
    pub unsafe fn multiply(
        &mut self,
        product: Product,
        [a, b, c]: [View<'_>; 3],
        replaces: bool,
    ) -> Result<Option<&'static str>> {
        [a, b, c].into_iter().try_for_each(|view| self.check_reach("multiply", view))?;
        let Some(work) = self.queue.library_work(product) else { return Ok(None) };
        let (name, written) = (work.name(), if replaces { Access::Store } else { Access::Update });
        let uses = [(a, Access::Read), (b, Access::Read), (c, written)];
        self.add(work, &uses.map(|(view, access)| Operand::home(view, access)));
        Ok(Some(name))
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
            && view.storage.home().space == Space::Host
            && !view.storage.is_mirrored_on(device)
    }

    fn add_copy(&mut self, from: View<'_>, to: View<'_>) {
        let operands = [Operand::home(from, Access::Read), Operand::home(to, Access::Overwrite)];
        self.add(Work::Copy { bytes: to.bytes() }, &operands);
    }

    fn add(&mut self, work: Work, operands: &[Operand<'_>]) {
        for &Operand { view, access, borrowed, .. } in operands {
            if borrowed {
                view.note_borrow(access);
            }
            self.arrays.entry(view.storage.id).or_insert_with(|| view.share());
        }
        // All of a group's operations work on one copy of each array.
        let used =
            |own: &Operand<'_>| Operand::fixed(&self.queue.device, own.view, own.access).to_use();
        self.push(Part { work, uses: operands.iter().map(used).collect() });
    }

    fn push(&mut self, part: Part) {
        if let Some(uses) = &self.uses {
            let mut uses = uses.lock();
            for Use { storage, range, access, .. } in &part.uses {
                let all = uses.entry(storage.id).or_insert_with(|| RangeMap::new(storage.bytes));
                all.update(range, |_, all| *all = Some(Access::then(*all, *access)));
            }
        }
        self.parts.push(part);
    }

    /// Adds the operations of another group of the same queue.
    pub fn append(&mut self, other: Self) {
        debug_assert!(Arc::ptr_eq(&self.queue, &other.queue));
        self.arrays.extend(other.arrays);
        other.parts.into_iter().for_each(|part| self.push(part));
    }

    /// Ends the group, whose commands get this name. If it is to be `repeated`, the driver is asked
    /// to keep its operations.
    pub fn finish(self, name: &'static str, repeated: bool) -> Recording {
        drop((self.declared, self.scratch));
        Recording::new(self.queue, name, repeated, self.parts, self.arrays.into_values().collect())
    }
}

impl Command<'_> {
    /// Submits one of the library's algorithms. If it starts with a reduction, that may be fused with
    /// the launches before it. The rest then follows as a command of its own, which nothing can tell:
    /// it works on the algorithm's own temporaries.
    pub fn algorithm(&self, mut group: Group, name: &'static str) -> Result<Event> {
        let first = group.parts.first().filter(|part| part.span().is_some());
        let Some((first, window)) = first.zip(self.queue.window.as_ref()) else {
            return self.whole(group, name);
        };
        let operands: SmallVec<[_; 4]> = first
            .uses
            .iter()
            .map(|used| Operand {
                mirrored: used.mirrored,
                ..Operand::home(View::of(used), used.access)
            })
            .collect();
        self.check_operands(&operands)?;
        if !window.wants(&first.work, &operands) {
            drop(operands);
            return self.whole(group, name);
        }
        drop(operands);
        let first = group.parts.remove(0);
        let rest = (!group.parts.is_empty()).then(|| group.finish(name, false));
        let postpone = |part| window.postpone(self.identity(name, false), self.after, part);
        let event = postpone(first);
        Ok(rest.as_ref().map_or(event, |rest| postpone(rest.as_part())))
    }

    /// Submits all of an algorithm. One that is a single launch, as on a small input, needs no plan.
    fn whole(&self, mut group: Group, name: &'static str) -> Result<Event> {
        let is_alone = group.parts.len() == 1;
        let Some(Part { work, uses }) =
            group.parts.pop_if(|part| is_alone && matches!(part.work, Work::Launch(_)))
        else {
            return self.replay(&group.finish(name, false));
        };
        let (device, command) = (&self.queue.device, Command { name: Some(name), ..*self });
        let operand = |used| Operand::on(device, View::of(used), used.access);
        let operands: SmallVec<[_; 6]> = uses.iter().map(operand).collect();
        command.admit_operands(&operands)?;
        Ok(command.submit((Some(device), self.queue.stream), work, &operands))
    }
}
