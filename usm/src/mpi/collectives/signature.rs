//! The arguments of a collective that have to be the same on all ranks.

use std::any::type_name;
use std::fmt;

use super::reducer::Reducer;
use crate::Data;
use crate::mpi::session::Position;

/// A collective, with its root if it has one.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    Barrier,
    Broadcast(usize),
    Reduce(usize, Reducer),
    AllReduce(Reducer),
    Gather(usize),
    AllGather,
    Scatter(usize),
    AllToAll,
    /// What a rank answers to any further collective once it is finalising.
    Finalize,
}

#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub(super) operation: Operation,
    /// The elements of one *share*: what one rank gives to, or takes from, one other.
    pub(super) share: usize,
    pub(super) element_size: usize,
    element_name: &'static str,
}

impl Operation {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Barrier => "barrier",
            Self::Broadcast(_) => "broadcast",
            Self::Reduce(..) => "reduce",
            Self::AllReduce(_) => "all_reduce",
            Self::Gather(_) => "gather",
            Self::AllGather => "all_gather",
            Self::Scatter(_) => "scatter",
            Self::AllToAll => "all_to_all",
            Self::Finalize => "finalize",
        }
    }

    pub(super) fn root(self) -> Option<usize> {
        match self {
            Self::Broadcast(root) | Self::Gather(root) | Self::Scatter(root) => Some(root),
            Self::Reduce(root, _) => Some(root),
            _ => None,
        }
    }

    pub(super) fn reducer(self) -> Option<Reducer> {
        match self {
            Self::Reduce(_, reducer) | Self::AllReduce(reducer) => Some(reducer),
            _ => None,
        }
    }

    /// How many shares a rank gives, and how many it takes. The root has the most.
    pub(super) fn shares(self, Position { rank, size, .. }: Position) -> [usize; 2] {
        let if_root = usize::from(self.root() == Some(rank));
        match self {
            Self::Barrier | Self::Finalize => [0, 0],
            Self::Broadcast(_) => [if_root, 1 - if_root],
            Self::Reduce(..) => [1, if_root],
            Self::AllReduce(_) => [1, 1],
            Self::Gather(_) => [1, if_root * size],
            Self::AllGather => [1, size],
            Self::Scatter(_) => [if_root * size, 1],
            Self::AllToAll => [size, size],
        }
    }
}

/// The FNV-1a hash, which is the same in every build.
fn hash(name: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

impl Signature {
    pub(super) fn new<T: Data>(operation: Operation, share: usize) -> Self {
        Self { operation, share, element_size: size_of::<T>(), element_name: type_name::<T>() }
    }

    /// Numbers that differ if two signatures do. Only the element's name could collide, since the
    /// operations' names are known not to. So equal numbers always mean equal buffers.
    pub(super) fn numbers(&self) -> [u64; 6] {
        [
            hash(self.operation.name()),
            self.operation.root().unwrap_or(0) as u64,
            self.operation.reducer().map_or(0, |reducer| reducer.how as u64),
            self.share as u64,
            self.element_size as u64,
            hash(self.element_name),
        ]
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.operation.name())?;
        if !matches!(self.operation, Operation::Barrier | Operation::Finalize) {
            write!(f, " of {} `{}` for each rank", self.share, self.element_name)?;
        }
        if let Some(reducer) = self.operation.reducer() {
            write!(f, ", by `{:?}`", reducer.how)?;
        }
        self.operation.root().map_or(Ok(()), |root| write!(f, ", with root {root}"))
    }
}
