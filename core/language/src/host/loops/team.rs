//! The work-items that run together, and the loops over them.

use std::marker::PhantomData;
use std::ops::Range;

use super::Room;
use crate::host::buffer::CACHE_LINE;
use crate::host::param::Position;
use crate::host::run::needs_groups;
use crate::host::{Kernel, Param};
use crate::launch::{Arguments, coordinates};
use crate::types::{Item, NdItem, SubGroup};

/// The most members of a team that is no work-group. Their variables should stay in the first cache.
const ROW: usize = 256;

/// The teams of one part of a launch: its work-groups if it needs those, and else pieces of its rows.
pub struct Teams<'a, K> {
    launch: &'a Arguments,
    units: Range<usize>,
    longest_row: usize,
    /// Whether a team is all the work-groups that are side by side.
    joins_groups: bool,
    kernel: PhantomData<K>,
}

/// Work-items that one thread runs together.
#[derive(Clone, Copy)]
pub struct Team {
    pub(super) first: NdItem<3>,
    extent: [usize; 3],
    /// The part of that which is no padding.
    inside: Option<[usize; 3]>,
}

/// One work-item of a team.
#[derive(Clone, Copy)]
pub struct Member {
    /// Its number in the team, and its place there.
    pub(in crate::host) index: usize,
    z: usize,
    y: usize,
    x: usize,
}

impl<'a, K: Kernel> Teams<'a, K> {
    #[inline(always)]
    pub(in crate::host) fn new(launch: &'a Arguments, units: Range<usize>) -> Self {
        // In the second launch of a reduction, only the partial results are left to combine.
        let units = if launch.stage.is_some_and(|stage| stage.finishing) { 0..0 } else { units };
        Self { launch, units, longest_row: ROW, joins_groups: false, kernel: PhantomData }
    }

    #[inline(always)]
    pub(in crate::host) fn in_whole_rows(self, joins_groups: bool) -> Self {
        Self { longest_row: usize::MAX, joins_groups, ..self }
    }

    /// An extent, of which the optimiser sees that the dimensions which the kernel lacks are ones.
    #[inline(always)]
    fn known([depth, height, width]: [usize; 3]) -> [usize; 3] {
        match K::Params::DIMENSIONS {
            Some(1) => [1, 1, width],
            Some(2) => [1, height, width],
            _ => [depth, height, width],
        }
    }

    /// What holds a value for each member of any of the teams.
    #[inline(always)]
    pub fn room(&self) -> Room {
        let [depth, height, width] = Self::known(self.launch.group);
        let len = if needs_groups::<K>() { depth * height * width } else { ROW };
        Room { len, alignment: CACHE_LINE }
    }

    /// The next team.
    #[inline(always)]
    pub fn take(&mut self) -> Option<Team> {
        self.next_numbered().map(|(_, team)| team)
    }

    /// The next team, and the number of its first unit.
    #[inline(always)]
    pub(in crate::host) fn next_numbered(&mut self) -> Option<(usize, Team)> {
        let (unit, left) = (self.units.start, self.units.end.saturating_sub(self.units.start));
        if left == 0 {
            return None;
        }
        let (shape, size) =
            (Self::known(self.launch.group), Self::known(self.launch.geometry.size));
        let (id, group_id, extent, inside);
        if const { needs_groups::<K>() } {
            let groups = |axis: usize| size[axis].div_ceil(shape[axis]);
            group_id = match K::Params::DIMENSIONS {
                Some(1) => [0, 0, unit],
                _ => coordinates(unit, [1, groups(1), groups(2)]),
            };
            id = [group_id[0] * shape[0], group_id[1] * shape[1], group_id[2] * shape[2]];
            let count = if self.joins_groups && !K::OPTIONS.waits {
                left.min(groups(2) - group_id[2])
            } else {
                1
            };
            let left = |axis: usize, count: usize| (count * shape[axis]).min(size[axis] - id[axis]);
            let left = Self::known([left(0, 1), left(1, 1), left(2, count)]);
            // Only a kernel that waits runs the padding.
            (extent, inside) = if K::OPTIONS.waits { (shape, Some(left)) } else { (left, None) };
            self.units.start += count;
        } else {
            let ([z, y, x], start) = (coordinates(unit, size), self.launch.geometry.start);
            (id, group_id) = ([start[0] + z, start[1] + y, start[2] + x], [0; 3]);
            (extent, inside) = ([1, 1, left.min(size[2] - x).min(self.longest_row)], None);
            self.units.start += extent[2];
        }
        let (item, sub_group_size) = (Item { id, size }, K::OPTIONS.sub_group_size);
        let first = NdItem { item, local_id: [0; 3], local_size: shape, group_id, sub_group_size };
        Some((unit, Team { first, extent, inside }))
    }
}

impl Team {
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.extent[0] * self.extent[1] * self.extent[2]
    }

    /// What holds a value for each member, during one call of a function.
    #[inline(always)]
    pub fn room(&self) -> Room {
        // An allocator has this alignment ready.
        Room { len: self.len(), alignment: 16 }
    }

    /// Its rows, each of which is a loop that walks arrays in unit steps.
    #[inline(always)]
    pub fn rows(&self) -> Rows {
        let [depth, height, width] = self.extent;
        Rows { next: Member::FIRST, depth, height, width }
    }

    /// Where a member is.
    #[inline(always)]
    pub fn position(&self, &Member { z, y, x, .. }: &Member) -> Position {
        let (mut item, [front, top, left]) = (self.first, self.first.item.id);
        item.item.id = [front.wrapping_add(z), top.wrapping_add(y), left.wrapping_add(x)];
        item.local_id = [z, y, x];
        let in_range = match self.inside {
            Some([depth, height, width]) => (z < depth) & (y < height) & (x < width),
            None => true,
        };
        Position { item, in_range }
    }

    /// A member's `NdItem`.
    #[inline(always)]
    pub fn item<const D: usize>(&self, member: &Member) -> NdItem<D> {
        self.position(member).item.with_dimensions()
    }

    /// A member's sub-group.
    #[inline(always)]
    pub fn sub_group(&self, member: &Member) -> SubGroup {
        self.position(member).item.sub_group()
    }

    /// Splits off the first work-group if the team `has_several` side by side, and else takes the
    /// whole team. It returns `None` once nothing is left.
    #[inline(always)]
    pub(in crate::host) fn take_group(&mut self, has_several: bool) -> Option<Self> {
        let (mut group, width) = (*self, self.extent[2]);
        let width = if has_several { width.min(self.first.local_size[2]) } else { width };
        (group.extent[2], self.extent[2]) = (width, self.extent[2] - width);
        self.first.item.id[2] = self.first.item.id[2].wrapping_add(width);
        self.first.group_id[2] = self.first.group_id[2].wrapping_add(1);
        if width > 0 { Some(group) } else { None }
    }

    /// Narrows a row of a team to the width of this work-group, which `take_group` has split off.
    #[inline(always)]
    pub(in crate::host) fn part_of(&self, row: &Row) -> Row {
        Row { width: self.extent[2], ..*row }
    }
}

impl Member {
    /// The member that computes what is the same for all.
    pub const FIRST: Self = Self { index: 0, z: 0, y: 0, x: 0 };
}

pub struct Rows {
    next: Member,
    depth: usize,
    height: usize,
    width: usize,
}

impl Iterator for Rows {
    type Item = Row;

    #[inline(always)]
    fn next(&mut self) -> Option<Row> {
        let first @ Member { index, z, y, .. } = self.next;
        if z >= self.depth {
            return None;
        }
        let y = y.wrapping_add(1);
        let (z, y) = if y < self.height { (z, y) } else { (z.wrapping_add(1), 0) };
        self.next = Member { index: index.wrapping_add(self.width), z, y, x: 0 };
        Some(Row { first, x: 0, width: self.width })
    }
}

pub struct Row {
    first: Member,
    x: usize,
    width: usize,
}

impl Row {
    /// A copy of the row, for a second loop over its members.
    #[inline(always)]
    pub fn again(&self) -> Self {
        Self { ..*self }
    }

    /// Leaves out one of its members, and those after.
    #[inline(always)]
    pub fn end_before(&mut self, member: &Member) {
        self.width = member.x;
    }
}

impl Iterator for Row {
    type Item = Member;

    #[inline(always)]
    fn next(&mut self) -> Option<Member> {
        let x = self.x;
        if x >= self.width {
            return None;
        }
        self.x = x.wrapping_add(1);
        Some(Member { index: self.first.index.wrapping_add(x), x, ..self.first })
    }
}
