//! From a call to a command. Every edge case is settled here, above the back ends.

mod call;
mod copy;
mod fill;
mod foreign;
mod fusion;
mod group;
mod host;
mod launch;
mod library;
mod listing;
mod native;
mod operand;
mod queue;
mod raw;
mod recording;
mod tables;
mod task;
mod transfer;

use std::sync::Arc;

pub use call::{ArrayArgument, Call, Role, Source};
pub use foreign::{Given, Module};
pub use group::Group;
pub use listing::Listed;
pub use operand::Indirect;
use operand::Operand;
pub use queue::Queue;
pub use raw::End;
pub use recording::Recording;

use crate::execute::{Device, Event, Home, Identity, Kind, Locked, Runner, View, Work, start};
use crate::graph::Access;
use crate::support::Result;
use fusion::Part;

/// Where a command is submitted, and what it follows besides the uses that it conflicts with.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    queue: &'a Arc<Queue>,
    after: &'a [Event],
    /// Whether the failure of one of those fails the command.
    inherits_failure: bool,
    label: Option<&'a Arc<str>>,
    /// What it is called, if not after its work.
    name: Option<&'static str>,
    /// Whether the queue's order holds for it, and it waits when the queue is full.
    is_ordered: bool,
    /// Whether it may be submitted while this thread is listing the operations of a group.
    may_overtake: bool,
}

impl<'a> Command<'a> {
    /// A command of `queue` that waits for `after`.
    pub fn new(queue: &'a Arc<Queue>, after: &'a [Event], label: Option<&'a Arc<str>>) -> Self {
        Self {
            queue,
            after,
            inherits_failure: true,
            label,
            name: None,
            is_ordered: true,
            may_overtake: false,
        }
    }

    /// The same command, for the first contents of an array. No group has listed a use of that.
    pub fn initialising(self) -> Self {
        Self { may_overtake: true, ..self }
    }

    /// Refuses a command with these uses that would overtake the operations of an unfinished group.
    fn check_listing<'v>(
        &self,
        uses: impl IntoIterator<Item = (View<'v>, Access), IntoIter: Clone>,
    ) -> Result<()> {
        if self.may_overtake {
            Ok(())
        } else {
            listing::check_command(self.queue.id, uses.into_iter())
        }
    }

    /// As [`check_listing`](Self::check_listing), and gives each array its memory.
    fn admit<'v>(
        &self,
        uses: impl IntoIterator<Item = (View<'v>, Access), IntoIter: Clone>,
    ) -> Result<()> {
        let mut uses = uses.into_iter();
        self.check_listing(uses.clone())?;
        uses.try_for_each(|(view, _)| view.storage.place(Some(self.queue.id)))
    }

    fn admit_operands(&self, operands: &[Operand<'_>]) -> Result<()> {
        self.check_operands(operands)?;
        self.place(operands)
    }

    /// As [`check_listing`](Self::check_listing), for the uses of these operands.
    fn check_operands(&self, operands: &[Operand<'_>]) -> Result<()> {
        self.check_listing(operands.iter().map(|operand| (operand.view, operand.access)))
    }

    fn place(&self, operands: &[Operand<'_>]) -> Result<()> {
        let mut stored = operands.iter().filter(|operand| !operand.is_elided);
        stored.try_for_each(|operand| operand.view.storage.place(Some(self.queue.id)))
    }

    /// Admits a launch, a fill or a copy, and submits it or postpones it to be fused.
    fn submit_fusible(
        &self,
        runner: Runner<'_>,
        work: Work,
        operands: &[Operand<'_>],
    ) -> Result<Event> {
        self.check_operands(operands)?;
        let is_own = runner.0.is_some_and(|device| Arc::ptr_eq(device, &self.queue.device))
            && runner.1 == self.queue.stream;
        match &self.queue.window {
            Some(window) if is_own && self.is_ordered && window.wants(&work, operands) => {
                let part =
                    Part { uses: operands.iter().map(|operand| operand.to_use()).collect(), work };
                Ok(window.postpone(self.identity(part.work.name(), false), self.after, part))
            }
            _ => self.place(operands).map(|()| self.submit(runner, work, operands)),
        }
    }

    fn identity(&self, what: &'static str, reaches_raw: bool) -> Identity {
        let (queue, profiled) = (self.queue.id, self.queue.options.profiling);
        Identity {
            queue,
            what: self.name.unwrap_or(what),
            label: self.label.cloned(),
            profiled,
            reaches_raw,
            postponed_by: None,
        }
    }

    /// A command of the same queue that only data holds up, and that holds up nothing else.
    fn aside(&self) -> Self {
        Self { after: &[], is_ordered: false, may_overtake: true, ..*self }
    }

    /// The device that fills or prefetches an array: its own, unless it is shared.
    fn device_for<'v>(&'v self, view: View<'v>) -> &'v Arc<Device> {
        if view.storage.kind == Kind::Shared { &self.queue.device } else { &view.storage.device }
    }

    /// The stream of `device` that takes this queue's work, other than transfers.
    fn compute_stream(&self, device: &Device) -> usize {
        self.queue.stream % device.info().compute_streams
    }

    /// Submits a command that does nothing but follow what it has to.
    fn submit_marker(&self, what: &'static str, operands: &[Operand<'_>]) -> Event {
        self.submit((Some(&self.queue.device), self.queue.stream), Work::Marker(what), operands)
    }

    /// Submits a command that only follows its events, to stand for work outside the runtime.
    pub fn marker(&self, what: &'static str) -> Event {
        self.submit((None, 0), Work::Marker(what), &[])
    }

    /// One event for an operation that took several commands.
    fn join(&self, what: &'static str, parts: &[Event]) -> Event {
        if let [only] = parts {
            return only.clone();
        }
        let timed = parts.iter().filter(|_| self.queue.options.profiling);
        let work = Work::Join(what, timed.map(|part| part.0.clone()).collect());
        Command { after: parts, ..*self }.submit(
            (Some(&self.queue.device), self.queue.stream),
            work,
            &[],
        )
    }

    /// Submits a checked command whose operands are all borrowed.
    fn submit(&self, runner: Runner<'_>, work: Work, operands: &[Operand<'_>]) -> Event {
        self.try_submit(runner, work, operands).expect("no guard can conflict with a borrow")
    }

    /// Enters a checked command in the graph, and takes it as far as it can go on this thread.
    /// It refuses one with an operand that is not borrowed, and that a guard forbids.
    fn try_submit(
        &self,
        (device, stream): Runner<'_>,
        work: Work,
        operands: &[Operand<'_>],
    ) -> Option<Event> {
        let reaches_raw = match work {
            Work::Marker(_) => false,
            Work::Task(_) => true,
            _ => {
                work.follows_pointers()
                    || operands.iter().any(|o| o.view.storage.source == Home::Untracked)
            }
        };
        if self.is_ordered {
            self.queue.enter_postponed();
        }
        self.after.iter().for_each(Event::enter);
        let node =
            self.queue.new_node(self.is_ordered, device, self.identity(work.name(), reaches_raw));
        let mut job = node.job.lock();

        let mut arrays = loop {
            let mut arrays = Locked::all(operands.iter().map(|operand| &**operand.view.storage));
            let earlier =
                operands.iter().find_map(|o| arrays.postponer(o.view.storage, o.access, None));
            let Some(earlier) = earlier else { break arrays };
            drop(arrays);
            earlier.enter_all();
        };
        if operands.iter().any(|o| !o.borrowed && arrays.is_guarded(o.view, o.access)) {
            return None;
        }
        (job.work, job.stream) = (work, stream);
        self.after.iter().for_each(|event| job.progress.edges.add(&event.0, self.inherits_failure));
        let uses = operands.iter().map(|operand| operand.to_use());
        self.queue.commands.record(&node, &mut job, self.is_ordered, &mut arrays, uses);
        job.uses.iter().for_each(|used| arrays.note_borrow(used));
        drop(arrays);

        start(&node, job);
        operands
            .iter()
            .filter(|own| own.writes_through())
            .for_each(|own| self.write_through(own.view));
        Some(Event(node))
    }

    /// Sends home what a command writes to the mirror of an array that is mostly read.
    fn write_through(&self, view: View<'_>) {
        let read = Operand { borrowed: false, ..Operand::home(view, Access::Read) };
        // A guard that forbids this brings the data home itself.
        Command { label: None, name: None, ..self.aside() }.try_submit(
            (None, 0),
            Work::Marker("write through"),
            &[read],
        );
    }
}
