//! Runs of operations over one range, which a queue may fuse.

use super::Generator;
use crate::program::{Kind, Operation, Span, Step, Verb, Work};
use crate::set::{Id, Set};

const LINKS: [Verb; 12] = {
    use Verb::{Blend, Bump, Copy, Fault, Fill, Gather, Store, Sum};
    [Blend, Blend, Blend, Bump, Store, Store, Copy, Copy, Fill(4), Gather, Sum, Fault]
};

impl Generator {
    /// Passes values through new arrays and old ones, and drops most of the new. Now and then
    /// something is in the way: a slice that is shifted, an event, or a move of any other sort.
    pub(super) fn chain(&mut self) -> Option<()> {
        let ((queue, device), len) = (self.queue()?, self.rng.usize(1..7));
        let is_listed = self.one_in(4);
        let (mut spans, mut made, mut listed) = (Vec::<Span>::new(), Vec::new(), Vec::new());
        // A failure that is still on its way, from any queue, has to reach only the links that read it.
        if self.one_in(5)
            && let Some(to) = self.link_span(device, len, &[])
        {
            let (other, fault) = (
                self.queue()?.0,
                Operation { verb: Verb::Fault, from: None, to: Some(to), salt: 0 },
            );
            spans.extend(self.submit(other, Work::One(fault)).map(|()| to));
            self.push(Step::Trim(self.model.queues[other].device));
        }
        for _ in 0..self.rng.u8(2..7) {
            let verb = self.rng.choice(LINKS)?;
            let reads = matches!(verb, Verb::Blend | Verb::Copy | Verb::Gather | Verb::Sum);
            let from = if reads { self.link_span(device, len, &spans) } else { None };
            let to = match self.rng.u8(..3) {
                0 => self.link_span(device, len, &spans),
                _ => self.temporary(queue, len).inspect(|span| made.push(span.array)),
            };
            let Some(to) = to.map(|to| if verb == Verb::Sum { Span { len: 1, ..to } } else { to })
            else {
                continue;
            };
            if reads && from.is_none_or(|from| from.overlaps(to)) {
                continue;
            }
            spans.extend((verb != Verb::Sum).then_some(to));
            let operation = Operation { verb, from, to: Some(to), salt: self.rng.u32(..) };
            if is_listed {
                listed.push(operation);
            } else if self.one_in(8) {
                self.submit(queue, Work::One(operation));
            } else {
                let keep = self.rng.bool();
                self.push(Step::Submit {
                    queue,
                    after: Vec::new(),
                    work: Work::One(operation),
                    keep,
                });
            }
            if !is_listed && self.one_in(12) {
                self.operate();
            }
        }
        let recording = self.steps.len();
        let is_recorded =
            is_listed && self.push(Step::Record { queue, operations: listed }).is_some();
        self.drop_most(&made);
        if is_recorded {
            (0..self.rng.u8(1..4)).try_for_each(|_| self.submit(queue, Work::Replay(recording)))?;
        }
        Some(())
    }

    fn temporary(&mut self, queue: usize, len: usize) -> Option<Span> {
        let kind = if self.one_in(3) { self.kinds.pick(&mut self.rng) } else { Kind::Device };
        self.push(Step::Allocate { kind, queue, len })?;
        Some(self.model.whole(self.steps.len() - 1))
    }

    /// So many elements: most often those that an earlier link wrote, and else of any array.
    fn link_span(&mut self, device: usize, len: usize, written: &[Span]) -> Option<Span> {
        if !self.one_in(3)
            && let Some(&span) = self.rng.choice(written)
        {
            return Some(span);
        }
        let model = &self.model;
        let arrays: Set =
            model.live.arrays.filter(|a| model.reaches(device, a) && model.whole(a).len >= len);
        let whole = self.pick(arrays).map(|array| self.model.whole(array))?;
        let start = self.rng.usize(..=(whole.len - len).min(1));
        Some(Span { start, len, ..whole })
    }

    fn drop_most(&mut self, arrays: &[Id]) {
        for &array in arrays {
            if !self.one_in(4) {
                self.push(Step::DropArray(array));
            }
        }
    }
}
