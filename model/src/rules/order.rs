//! What follows what, and where failure comes from.

use super::Model;
use crate::program::{Kind, Operation, Span, Verb, Work};
use crate::set::{Id, Set};

/// A command or a gate.
#[derive(Clone, Default)]
pub(crate) struct Node {
    /// The commands and gates whose failure it inherits.
    pub(crate) sources: Set,
    /// All that has to be over before it is, directly or not.
    pub(crate) follows: Set,
    /// Those, and any more that it may wait for.
    may_follow: Set,
    /// Whether it may let go of its source before it starts on its destination, as a copy between
    /// two devices does. A later writer of the source then need not wait for all of it.
    in_halves: bool,
    /// Whether its queue is profiling.
    pub(crate) is_timed: bool,
    /// The step that planned its own failure, if it has one.
    pub(crate) fault: Option<Id>,
    /// The arrays whose elements it uses.
    pub(super) arrays: Set,
    /// Whether it also uses a host array of pointers, which the program does not name.
    pub(super) has_table: bool,
    /// The devices on which it may need mirrors of those.
    pub(super) devices: Set,
    /// Whether its mirrors may not have fitted at some time when it could have started.
    pub(crate) may_starve: bool,
}

impl Node {
    /// Whether its event may complete a little after its data can be read, as that of two halves
    /// whose times are added up does.
    pub(crate) fn may_lag(&self) -> bool {
        self.in_halves && self.is_timed
    }
}

impl Model {
    /// The last writers of a span.
    pub(crate) fn writers(&self, span: Span) -> Set {
        self.conflicts(span, false)
    }

    /// The commands that a use of a span has to wait for.
    pub(crate) fn conflicts(&self, span: Span, writes: bool) -> Set {
        let history = self.arrays[span.array].history[span.range()].iter();
        history.fold(Set::NONE, |all, &(writer, readers)| {
            all | writer | if writes { readers } else { Set::NONE }
        })
    }

    /// The commands that a closed gate may be holding.
    pub(crate) fn maybe_held(&self) -> Set {
        self.unfinished().filter(|id| self.nodes[id].may_follow.meets(self.live.gates))
    }

    /// The commands that a closed gate is certainly holding.
    pub(crate) fn surely_held(&self) -> Set {
        self.unfinished().filter(|id| self.nodes[id].follows.meets(self.live.gates))
    }

    /// The gates and commands that may have failed, as far as is known now.
    pub(super) fn suspect(&self) -> Set {
        self.commands.iter().fold(self.cancelled, |suspect, id| {
            let node = &self.nodes[id];
            let may_fail = node.fault.is_some() || node.may_starve || node.sources.meets(suspect);
            if may_fail { suspect | Set::of(id) } else { suspect }
        })
    }

    /// Whether a new command goes to the driver at once: it needs no transfer, it cannot be
    /// skipped, and its predecessors are over or with that driver.
    fn is_prompt(&self, node: &Node, device: usize) -> bool {
        let is_own = |array: Id| !self.is_on_host(array) && self.arrays[array].device == device;
        let waiting = (self.unfinished() - self.handed_over[device]) | self.live.gates;
        node.devices.has(device)
            && !node.has_table
            && node.arrays.iter().all(is_own)
            && !node.may_follow.meets(waiting)
            && !node.sources.meets(self.suspect())
    }

    pub(super) fn unfinished(&self) -> Set {
        self.commands - self.finished
    }

    /// Notes that some commands are over, and hence all that they follow.
    pub(crate) fn finish(&mut self, commands: Set) {
        for id in (commands - self.finished).iter() {
            self.finished |= Set::of(id) | self.nodes[id].follows;
        }
    }

    /// The host has read a span, or taken it to write.
    pub(super) fn visit(&mut self, span: Span, writes: bool) {
        let whole = self.conflicts(span, writes).filter(|id| !self.nodes[id].in_halves);
        self.finish(whole | self.writers(span));
        self.guards.disprove(span, writes);
        if writes {
            self.arrays[span.array].history[span.range()].fill(Default::default());
        }
    }

    pub(super) fn submit(&mut self, id: Id, queue: usize, after: &[Id], work: &Work) {
        let own = Set::of(id);
        let mut node = Node { devices: Set::of(self.queues[queue].device), ..Node::default() };
        node.is_timed = self.queues[queue].profiling;
        node.sources = after.iter().copied().collect();
        // What it certainly follows, and what it may.
        let (mut sure, mut maybe) = (node.sources, Set::NONE);
        if self.queues[queue].in_order {
            sure |= self.submitted[queue];
        }
        let (planner, owned) = match *work {
            Work::Replay(recording) => (recording, self.recordings[recording].arrays | own),
            _ => (id, own),
        };
        owned.iter().for_each(|array| self.arrays[array].users |= own);

        for operation in self.operations(work).to_vec() {
            node.fault = node.fault.or(operation.fails().then_some(planner));
            node.has_table |= operation.verb == Verb::Follow;
            node.in_halves |= self.crosses_devices(&operation);
            for (span, writes) in operation.uses() {
                let (writers, earlier) = (self.writers(span), self.conflicts(span, writes));
                if !(writes && operation.verb.overwrites()) {
                    node.sources |= writers - own;
                }
                sure |= writers | earlier.filter(|other| !self.nodes[other].in_halves);
                maybe |= earlier;
                self.guards.disprove(span, writes);

                let array = &mut self.arrays[span.array];
                for (writer, readers) in &mut array.history[span.range()] {
                    (*writer, *readers) =
                        if writes { (own, Set::NONE) } else { (*writer, *readers | own) };
                }
                if span.len > 0 {
                    array.users |= own;
                    node.arrays.insert(span.array);
                    if writes || !node.in_halves {
                        array.sure_users |= own;
                    }
                }
                if array.kind == Some(Kind::Device) {
                    node.devices.insert(array.device);
                }
            }
            if let Some(to) = operation.to {
                let from = operation.from.map_or(Vec::new(), |from| self.values(from).to_vec());
                operation.evaluate(&from, &mut self.arrays[to.array].values[to.range()]);
            }
            match operation.verb {
                Verb::Task(_) => node.devices = Set::NONE,
                // A copy runs on the queue's device, or on one that an operand belongs to.
                Verb::Copy | Verb::Upload | Verb::Fill(_) => {
                    operation.uses().for_each(|(span, _)| {
                        if self.arrays[span.array].kind == Some(Kind::Host) {
                            node.devices.insert(self.arrays[span.array].device);
                        }
                    })
                }
                _ => {}
            }
        }

        let (sure, maybe) = (sure - own, (sure | maybe) - own);
        node.follows = sure.iter().fold(sure, |all, other| all | self.nodes[other].follows);
        node.may_follow = maybe.iter().fold(maybe, |all, other| all | self.nodes[other].may_follow);
        let device = self.queues[queue].device;
        if self.is_prompt(&node, device) {
            self.handed_over[device] |= own;
        }
        self.nodes[id] = node;
        self.commands |= own;
        self.submitted[queue] |= own;
    }

    fn crosses_devices(&self, operation: &Operation) -> bool {
        let (Verb::Copy, Some(from), Some(to)) = (operation.verb, operation.from, operation.to)
        else {
            return false;
        };
        let ends = [from, to].map(|span| &self.arrays[span.array]);
        let is_own = ends.map(|array| array.kind == Some(Kind::Device));
        let is_of_context = ends.map(|array| self.traits[array.device].has_context_memory);
        ends[0].device != ends[1].device
            && (0..2).any(|end| is_own[end] && (is_own[1 - end] || is_of_context[1 - end]))
    }
}
