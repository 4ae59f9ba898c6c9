//! How a work-group divides into sub-groups on a device, and where a work-item is among them.

use usm_ir::{Builder, Combine, Features, Level, Op, Scalar, Value};

/// The shape of a work-group, and what the hardware does for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Team {
    pub(crate) group: [usize; 3],
    pub(crate) sub_group_size: usize,
    /// How many consecutive work-items the hardware can shuffle among, or zero.
    pub(crate) lanes: usize,
    /// Whether one core runs them all. Every step of a parallel scan then costs as much as a serial one.
    pub(crate) is_serial: bool,
    /// Whether the hardware has [`Op::Ballot`].
    pub(crate) has_ballot: bool,
}

/// The consecutive work-items that this one is among, such as its sub-group. The values are `U32`s.
pub(crate) struct Run {
    pub(crate) first: Value,
    pub(crate) len: Value,
    /// This work-item's place in it.
    pub(crate) lane: Value,
    /// The length of a whole run. The last one of a work-group may be shorter.
    pub(crate) width: usize,
}

impl Team {
    pub(crate) fn new(group: [usize; 3], sub_group_size: usize, features: Features) -> Self {
        // Drivers agree on which work-items form a sub-group only if each row holds whole ones.
        let can_require = features.sub_group_sizes & sub_group_size != 0
            && group[2].is_multiple_of(sub_group_size);
        Self {
            group,
            sub_group_size,
            lanes: if can_require { sub_group_size } else { features.lanes },
            is_serial: features.is_serial,
            has_ballot: features.lanes > 0,
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.group.iter().product()
    }

    /// Whom the device needs at a meeting of this level: the whole work-group, if it emulates sub-groups.
    pub(crate) fn needed_for(&self, level: Level) -> Level {
        if self.sub_group_size <= self.lanes { level } else { Level::Group }
    }

    pub(crate) fn local_id(&self, b: &Builder, axis: usize) -> Value {
        if self.group[axis] == 1 {
            b.size(0)
        } else {
            b.define(Scalar::U64, Op::LocalId(axis), &[])
        }
    }

    /// The work-item's place in its group, as a `U32`.
    pub(crate) fn member(&self, b: &Builder) -> Value {
        let step = |sum, axis| b.add(b.mul(sum, b.size(self.group[axis])), self.local_id(b, axis));
        b.convert((0..3).fold(b.size(0), step), Scalar::U32)
    }

    pub(crate) fn run(&self, b: &Builder, width: usize) -> Run {
        let member = self.member(b);
        let [full, size] = [width, self.size()].map(|n| b.like(member, n as i128));
        if width >= self.size() {
            // A driver for the CPU is several times as fast if it sees that all have one run.
            return Run { first: b.like(member, 0), len: size, lane: member, width };
        }
        let lane = b.rem(member, full);
        let first = b.sub(member, lane);
        let even = self.size().is_multiple_of(width);
        let len = if even { full } else { b.combine(Combine::Min, full, b.sub(size, first)) };
        Run { first, len, lane, width }
    }
}
