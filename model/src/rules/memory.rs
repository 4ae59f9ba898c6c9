//! What has to fit under a memory limit.

use super::Model;
use crate::program::{Kind, Operation, Span, Step, Verb, Work};
use crate::set::{Id, Set};

/// The most devices in one program.
pub(crate) const MAX_DEVICES: usize = 3;

/// A small array takes its bytes rounded up to a multiple of this.
pub(crate) const BLOCK: usize = 256;

/// What the rules need to know of a device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    /// Whether it mirrors its host arrays.
    pub(crate) mirrors_host: bool,
    /// Whether it mirrors the shared arrays that were made for it.
    pub(crate) mirrors_own: bool,
    /// Whether it mirrors those that were made for another device.
    pub(crate) mirrors_others: bool,
    /// Whether it is simulated, and so mirrors those of a device with `has_context_memory` anyway.
    pub(crate) is_simulated: bool,
    pub(crate) has_context_memory: bool,
    /// Whether its kernels can follow pointers.
    pub(crate) has_addresses: bool,
}

fn block(len: usize) -> usize {
    (4 * len).next_multiple_of(BLOCK)
}

impl Model {
    /// The device memory that the operations of a group may need besides their arrays: a block for
    /// each reduction, and one for each copy or fill that a stream cannot do in host memory alone.
    fn temporaries(&self, device: usize, operations: &[Operation]) -> usize {
        let traits = self.traits[device];
        let stays_on_host = |span: Span| {
            self.arrays[span.array].kind == Some(Kind::Host)
                && traits.mirrors_own
                && !traits.mirrors_host
        };
        let bytes = operations.iter().map(|operation| match (operation.verb, operation.to) {
            (Verb::Sum, _) => BLOCK,
            (verb, Some(to)) if verb.overwrites() => {
                let is_indirect = operation.uses().all(|(span, _)| stays_on_host(span));
                if is_indirect { block(to.len) } else { 0 }
            }
            _ => 0,
        });
        bytes.sum()
    }

    /// The bytes of the mirror that `device` may need for an array, unless one is pinned there.
    fn mirror(&self, array: Id, device: usize) -> usize {
        let (array, traits) = (&self.arrays[array], self.traits[device]);
        let mirrored = match (array.kind, array.device == device) {
            (Some(Kind::Host), true) => traits.mirrors_host,
            (Some(Kind::Shared), true) => traits.mirrors_own,
            (Some(Kind::Shared), false) => {
                traits.mirrors_others
                    || traits.is_simulated && self.traits[array.device].has_context_memory
            }
            _ => false,
        };
        if mirrored && !array.addressed.has(device) { block(array.values.len()) } else { 0 }
    }

    /// The device and the bytes that a step takes during its call, and cannot give up by eviction.
    fn demand(&self, step: &Step) -> Option<(usize, usize)> {
        let on = |queue: usize, bytes| (self.queues[queue].device, bytes);
        let (device, bytes) = match step {
            Step::Allocate { kind: Kind::Device, queue, len } => on(*queue, block(*len)),
            Step::Address { array, device } => (*device, self.mirror(*array, *device)),
            Step::Submit { queue, work: Work::One(Operation { verb: Verb::Sum, .. }), .. } => {
                on(*queue, BLOCK)
            }
            Step::Submit { queue, work: Work::Group(operations), .. }
            | Step::Record { queue, operations } => {
                on(*queue, self.temporaries(self.queues[*queue].device, operations))
            }
            _ => return None,
        };
        (bytes > 0).then_some((device, bytes))
    }

    pub(super) fn take_memory(&mut self, array: Id, step: &Step) {
        if let Some((device, bytes)) = self.demand(step) {
            self.arrays[array].fixed[device] += bytes;
            self.made.insert(array);
        }
    }

    fn owned(&self) -> Set {
        let recordings = self.live.recordings.iter();
        recordings.fold(self.live.arrays, |all, id| all | self.recordings[id].arrays)
    }

    /// The most bytes that cannot be had on `device` while the commands `stuck` do not finish.
    fn tied(&self, device: usize, stuck: Set) -> usize {
        let owned = self.owned();
        let kept =
            self.made.iter().filter(|&id| owned.has(id) || self.arrays[id].users.meets(stuck));
        kept.map(|id| self.arrays[id].fixed[device]).sum()
    }

    /// Whether a step's call has to find its memory. It waits for all that no gate holds.
    pub(crate) fn must_fit(&self, step: &Step) -> bool {
        self.demand(step).is_none_or(|(device, bytes)| {
            self.tied(device, self.maybe_held()) + bytes <= self.limits[device]
        })
    }

    /// Marks the commands that could start now and find no room for their mirrors. One that is
    /// short waits only for work that is with a driver, as its predecessors are.
    pub(super) fn note_starvation(&mut self) {
        let unfinished = self.unfinished();
        for id in (unfinished - self.surely_held()).iter() {
            let node = &self.nodes[id];
            let is_short = |device: usize| {
                let table =
                    if node.has_table && self.traits[device].mirrors_host { BLOCK } else { 0 };
                let bytes =
                    table + node.arrays.iter().map(|a| self.mirror(a, device)).sum::<usize>();
                bytes > 0
                    && self.tied(device, unfinished - node.follows - self.handed_over[device])
                        + bytes
                        > self.limits[device]
            };
            self.nodes[id].may_starve = node.may_starve || node.devices.iter().any(is_short);
        }
    }

    /// The fewest bytes that `device` can have live, and the fewest live or pending. If it `fuses`, an
    /// array that the program has dropped may need none.
    pub(crate) fn least_memory(&self, device: usize, fuses: bool) -> [usize; 2] {
        let (owned, held) = match fuses {
            true => (self.live.arrays, Set::default()),
            false => (self.owned(), self.surely_held()),
        };
        let mut least = [0, 0];
        for id in self.made.iter() {
            let array = &self.arrays[id];
            if array.kind == Some(Kind::Device) && array.device == device {
                let bytes = 4 * array.values.len();
                least[0] += if owned.has(id) { bytes } else { 0 };
                least[1] += if owned.has(id) || array.sure_users.meets(held) { bytes } else { 0 };
            }
        }
        least
    }
}
