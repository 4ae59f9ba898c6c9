//! Writing programs down.

use usm_model::Id;
use usm_model::program::{Kind, Operation, Span, Step, Verb, Work};

/// The length of every array. Each takes one block.
const LEN: usize = 12;

/// The bytes in a block.
pub(crate) const BLOCK: usize = 256;

#[derive(Default)]
pub(crate) struct Steps(pub(crate) Vec<Step>);

pub(crate) fn part(array: Id, start: usize, len: usize) -> Span {
    Span { array, start, len }
}

pub(crate) fn all(array: Id) -> Span {
    part(array, 0, LEN)
}

pub(crate) fn write(verb: Verb, to: Span) -> Operation {
    Operation { verb, from: None, to: Some(to), salt: 7 * to.array as u32 + 1 }
}

pub(crate) fn pass(verb: Verb, from: Span, to: Span) -> Operation {
    Operation { from: Some(from), ..write(verb, to) }
}

impl Steps {
    pub(crate) fn add(&mut self, step: Step) -> Id {
        self.0.push(step);
        self.0.len() - 1
    }

    pub(crate) fn array(&mut self, kind: Kind, queue: usize) -> Id {
        self.add(Step::Allocate { kind, queue, len: LEN })
    }

    pub(crate) fn submit(&mut self, queue: usize, after: &[Id], work: Work) -> Id {
        self.add(Step::Submit { queue, after: after.to_vec(), work, keep: true })
    }

    pub(crate) fn run(&mut self, queue: usize, operation: Operation) -> Id {
        self.submit(queue, &[], Work::One(operation))
    }
}

pub(crate) fn prefetch(from: Span) -> Operation {
    Operation { verb: Verb::Prefetch, from: Some(from), to: None, salt: 0 }
}
