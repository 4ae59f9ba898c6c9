//! How an array is shared out among work-groups.
//!
//! A work-group takes a *span* of consecutive elements, and its members read them side by side, so
//! that a GPU joins their loads. On the host a work-group has one member, and the same kernels are
//! plain loops.

use crate::{Device, NdItem, NdRange, function};

/// The most members of a work-group.
pub(super) const WIDTH: usize = 256;

/// The most elements for each member in a tile of local memory. It is odd, so that members who each
/// walk that many consecutive elements meet in no bank.
pub(super) const DEPTH: usize = 15;

/// The most bytes of local memory for a work-group. More would leave too few on a multiprocessor.
const LOCAL_MEMORY: usize = 48 << 10;

/// The bytes of a tile on the host, which its first cache holds.
const HOST_TILE: usize = 16 << 10;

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

impl Shape {
    /// Groups that need `bytes(width)` of local memory, and take `depth` elements for each member.
    /// A group of one takes `alone`.
    pub(super) fn new(
        device: &Device,
        [depth, alone]: [usize; 2],
        bytes: &dyn Fn(usize) -> usize,
    ) -> Self {
        let mut width = widest(device);
        while width > 1 && !fits(device, width, bytes(width)) {
            width /= 2;
        }
        Self { width, span: if width == 1 { alone } else { width * depth } }
    }

    /// Groups that keep their span in local memory, and one more `T` for each member.
    pub(super) fn tiled<T>(device: &Device) -> Self {
        Self::of_tiles(device, size_of::<T>())
    }

    fn of_tiles(device: &Device, size: usize) -> Self {
        let width = Self::new(device, [3, 3], &|width| width * 4 * size).width;
        let mut depth = if width == 1 { (HOST_TILE / size).max(3) | 1 } else { DEPTH };
        while depth > 3 && !fits(device, width, width * (depth + 1) * size) {
            depth -= 2;
        }
        Self { width, span: width * depth }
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

fn widest(device: &Device) -> usize {
    if device.backend() == "host" { 1 } else { WIDTH.min(device.max_group_size()) }
}

/// Leaves room for the group's own operations, and for alignment.
fn fits(device: &Device, width: usize, bytes: usize) -> bool {
    bytes + 4 * width + 256 <= LOCAL_MEMORY.min(device.local_memory())
}
