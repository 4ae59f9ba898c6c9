//! How an array is shared out among work-groups.
//!
//! A work-group takes a *span* of consecutive elements, and its members read them side by side, so
//! that a GPU joins their loads. A span that is kept in local memory is a *tile*. On the host a
//! work-group has one member, and the same kernels are plain loops.

use super::Manner;
use crate::{Device, NdItem, NdRange, Queue, function};

/// The most members of a work-group.
pub(super) const WIDTH: usize = 256;

/// The most bytes of local memory for a work-group. More would leave too few on a multiprocessor.
const LOCAL_MEMORY: usize = 48 << 10;

/// The bytes of a tile for a work-group of one, which a CPU's first cache holds.
const SERIAL_TILE: usize = 16 << 10;

/// Whether a pass of a reduction may be fused with the launches before its algorithm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    /// It is the first and only to read the input, and what it makes of a span does not depend on
    /// where that is.
    Fusible,
    Alone,
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The members of a work-group.
    pub(super) width: usize,
    /// The elements of a work-group, a multiple of `width`. The last group may have fewer.
    pub(super) span: usize,
}

/// What a kernel keeps in local memory.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// The bytes for each element of the tile.
    pub(super) element: usize,
    /// The bytes for each member. Room is also kept for up to two spare ones.
    pub(super) member: usize,
    /// The most elements for each member. It is odd, so that members who each walk that many
    /// consecutive elements never read the same bank of local memory at once.
    pub(super) depth: usize,
}

impl Shape {
    /// Groups that need `bytes(width)` of local memory, and take `depth` elements for each member.
    /// A group of one takes `alone`.
    pub(super) fn new(
        device: &Device,
        [depth, alone]: [usize; 2],
        bytes: &dyn Fn(usize) -> usize,
    ) -> Self {
        let width = narrowed(device, widest(device), bytes);
        Self { width, span: if width == 1 { alone } else { width * depth } }
    }

    /// Groups with a tile, as wide as the queue's manner has them.
    pub(super) fn tiled(queue: &Queue, tiling: Tiling) -> Self {
        let width = if queue.manner == Manner::Serial { 1 } else { WIDTH };
        Self::tiled_within(queue.device(), width, tiling)
    }

    /// Groups with a tile, and at most so many members.
    pub(super) fn tiled_within(device: &Device, width: usize, tiling: Tiling) -> Self {
        let (Tiling { element, member, depth }, most) =
            (tiling, width.min(device.max_group_size()));
        let width = narrowed(device, most, &|width| width * (3 * element + member));
        let spare = room(device, width).saturating_sub((width.max(2) + 1) * member);
        let depth = if width == 1 { (SERIAL_TILE / element).max(3) } else { depth };
        let depth = depth.min(spare / (width * element));
        Self { width, span: width * (depth.saturating_sub(1) | 1) }
    }

    pub(super) fn groups(self, len: usize) -> usize {
        len.div_ceil(self.span)
    }

    pub(super) fn range(self, len: usize) -> NdRange {
        NdRange::new([self.groups(len) * self.width], [self.width])
    }
}

/// A work-item's place in its group. The remainder changes nothing, but tells a driver's compiler
/// its range, which lets that drop bounds checks and join the loads between them.
#[function]
pub(super) fn place_in_group(item: NdItem) -> usize {
    item.local_id()[0] % item.local_size()[0]
}

/// The width of a kernel that a CPU's driver vectorises across the members.
pub(super) fn widest(device: &Device) -> usize {
    if device.backend() == "host" { 1 } else { WIDTH.min(device.max_group_size()) }
}

fn narrowed(device: &Device, mut width: usize, bytes: &dyn Fn(usize) -> usize) -> usize {
    while width > 1 && bytes(width) > room(device, width) {
        width /= 2;
    }
    width
}

/// The bytes of local memory to use. The rest is for the group's own operations, and for alignment.
pub(super) fn room(device: &Device, width: usize) -> usize {
    LOCAL_MEMORY.min(device.local_memory()).saturating_sub(4 * width + 256)
}
