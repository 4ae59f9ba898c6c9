//! Several operations over one range, which run as one kernel.
//!
//! Take `fill(t, 1.0)` and then `add(x, &mut t)` and `scale(2.0, &t, &mut y)`, after which `t` is
//! dropped. The chain has three arrays and three links:
//!
//! | Link | Values | Operands |
//! |---|---|---|
//! | fill | bytes 0 to 4 | writes array 0, a temporary |
//! | `add` | none | reads array 1, and updates array 0 |
//! | `scale` | bytes 4 to 8 | reads array 0, and writes array 2 |
//!
//! A launch of it has [`Arguments`](crate::launch::Arguments) as any other does: the links' values
//! end to end, and the chain's arrays. Each link has a fault record of its own.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::launch::Entry;

/// The most links in a chain.
pub const MOST_LINKS: usize = 16;

/// What a launch runs.
#[derive(Clone, Debug)]
pub enum Code {
    /// One of the user's kernels.
    Kernel(&'static Entry),
    /// Several, fused.
    Chain(Arc<Chain>),
}

impl Code {
    /// The last kernel, which decides how the launch is framed.
    pub fn entry(&self) -> &'static Entry {
        match self {
            Self::Kernel(entry) => entry,
            Self::Chain(chain) => chain.kernels().last().expect("a chain has a kernel"),
        }
    }

    /// The chain, if it is one.
    pub fn chain(&self) -> Option<&Chain> {
        if let Self::Chain(chain) = self { Some(chain) } else { None }
    }

    /// Whether the host shares a launch out by work-groups, and not by work-items.
    pub fn needs_groups(&self) -> bool {
        match self {
            Self::Kernel(entry) => entry.needs_groups,
            Self::Chain(chain) => chain.kernels().any(|entry| entry.needs_groups),
        }
    }
}

/// Operations that give the same results work-item by work-item as one after another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Chain {
    /// The operations, in order. One at least is a kernel, and only the last may reduce.
    pub links: SmallVec<[Link; MOST_LINKS]>,
    /// How they use each array.
    pub arrays: SmallVec<[Usage; MOST_LINKS]>,
    /// Set if the last link is one of the library's reductions. The launch then has that link's
    /// range, and each of its work-groups takes this many consecutive elements. The other links run
    /// once for each element.
    pub span: Option<usize>,
}

impl Chain {
    /// The kernels among its links.
    pub fn kernels(&self) -> impl Iterator<Item = &'static Entry> {
        self.links.iter().filter_map(|link| link.action.kernel())
    }

    /// Whether a link may write that array.
    pub fn writes(&self, array: usize) -> bool {
        let mut operands = self.links.iter().flat_map(|link| &link.operands);
        operands.any(|operand| operand.writes && operand.array() == array)
    }

    /// Whether the first link to use that array may see what it held before.
    pub fn reads_first(&self, array: usize) -> bool {
        let mut operands = self.links.iter().flat_map(|link| &link.operands);
        operands.find(|operand| operand.array() == array).is_some_and(|operand| operand.reads)
    }

    /// With a [`span`](Self::span), an array whose length is the other links' range.
    pub fn spanned(&self) -> Option<usize> {
        let mut arrays = self.span.and(self.links.last())?.operands.iter().map(Operand::array);
        arrays.find(|&array| self.arrays[array].element_bytes().is_some())
    }
}

/// One operation of a chain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    /// What it does.
    pub action: Action,
    /// Its part of the by-value arguments.
    pub values: Range<usize>,
    /// Its array arguments, in order.
    pub operands: SmallVec<[Operand; 8]>,
}

/// What a link does to each element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Runs a work-item.
    Kernel(&'static Entry),
    /// Sets its operand to its value.
    Fill,
    /// Copies its first operand to its second.
    Copy,
}

impl Action {
    /// The kernel, if it is one.
    pub fn kernel(self) -> Option<&'static Entry> {
        if let Self::Kernel(entry) = self { Some(entry) } else { None }
    }

    /// The name of the kernel or the operation.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel(entry) => entry.name,
            Self::Fill => "fill",
            Self::Copy => "copy",
        }
    }
}

/// One array argument of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    /// Which of the chain's arrays it is.
    pub array: u8,
    /// Whether the link may see what it held before.
    pub reads: bool,
    /// Whether the link may write it.
    pub writes: bool,
    /// Whether the link fails if the last writer of the array has failed.
    pub inherits_failure: bool,
}

impl Operand {
    /// The number of its array.
    pub fn array(&self) -> usize {
        self.array.into()
    }
}

/// How the links of a chain use one array. A number is the bytes of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// In any way, since no link writes what another uses.
    Whole,
    /// Each work-item has its own element, in the array.
    Elements(usize),
    /// The same, but nothing reads the array afterwards, so the element is never stored.
    Temporary(usize, Initial),
    /// Each work-group of a reduction with a [`span`](Chain::span) writes its own element.
    Totals(usize),
}

impl Usage {
    /// The bytes of an element, if each work-item has its own.
    pub fn element_bytes(self) -> Option<usize> {
        match self {
            Self::Elements(bytes) | Self::Temporary(bytes, _) => Some(bytes),
            Self::Whole | Self::Totals(_) => None,
        }
    }

    /// Whether the chain touches the array's memory. If not, its address is zero.
    pub fn needs_memory(self) -> bool {
        !matches!(self, Self::Temporary(_, Initial::Unread | Initial::Zero))
    }
}

/// What the element of a temporary starts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Initial {
    /// Anything, since it is written first.
    Unread,
    /// Zero, since the array was never written.
    Zero,
    /// What the array holds.
    Loaded,
}
