//! Who made an access and when, and which accesses barriers have put in order.

#![forbid(unsafe_code)]

/// The bits of a member's number. A work-group has at most 1,024.
const MEMBER: u32 = 10;

/// From the highest bits down: one more than the number of a work-group, its *epoch*, and a member of it.
/// Each barrier and each release starts an epoch. So stamps grow with time, and zero is none.
pub(super) type Stamp = u64;

pub(super) fn member_of(stamp: Stamp) -> usize {
    (stamp & ((1 << MEMBER) - 1)) as usize
}

/// One work-item at one time, with what its barriers have put before that.
#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    pub(super) stamp: Stamp,
    /// The least stamp of its work-group, and the least since that last passed a barrier.
    pub(super) group: Stamp,
    barrier: Stamp,
    /// The least since its sub-group last passed one.
    sub_group_barrier: Stamp,
    /// The bits in which the members of a sub-group differ.
    lanes: u64,
}

impl Moment {
    /// Whether an access came before this in the same work-item, or before a barrier of them both.
    #[inline(always)]
    pub(super) fn follows(&self, access: Stamp) -> bool {
        let apart = member_of(access ^ self.stamp) as u64;
        access >= self.group
            && (access < self.barrier
                || apart == 0 && access <= self.stamp
                || access < self.sub_group_barrier && apart & !self.lanes == 0)
    }
}

pub(super) struct Clock {
    /// That of the work-item which is running.
    pub(super) now: Moment,
    /// The bits below the number of the work-group.
    shift: u32,
    /// For each sub-group, the least stamp since it last passed a barrier of its own.
    sub_group_barriers: Vec<Stamp>,
}

impl Clock {
    pub(super) fn new(groups: usize, sub_group_size: usize) -> Self {
        let now = Moment { lanes: sub_group_size as u64 - 1, ..Moment::default() };
        let sub_group_barriers = vec![0; (1usize << MEMBER).div_ceil(sub_group_size)];
        Self { now, shift: (groups as u64 | 1).leading_zeros(), sub_group_barriers }
    }

    pub(super) fn group_of(&self, stamp: Stamp) -> usize {
        (stamp >> self.shift) as usize - 1
    }

    /// The least stamp of the same work-group.
    pub(super) fn start_of(&self, stamp: Stamp) -> Stamp {
        stamp >> self.shift << self.shift
    }

    pub(super) fn begin_group(&mut self, group: usize) {
        let stamp = (group as u64 + 1) << self.shift;
        self.now = Moment { stamp, group: stamp, barrier: stamp, sub_group_barrier: 0, ..self.now };
    }

    #[inline]
    pub(super) fn resume(&mut self, member: usize) {
        let before = member_of(self.now.stamp) as u64;
        // One that an earlier work-group left is below all of this one's stamps, and orders nothing.
        self.now.sub_group_barrier =
            self.sub_group_barriers[member >> self.now.lanes.trailing_ones()];
        self.now.stamp = self.now.stamp - before + member as u64;
    }

    /// Starts an epoch, and returns its least stamp.
    pub(super) fn tick(&mut self) -> Stamp {
        self.now.stamp += 1 << MEMBER;
        self.now.stamp >> MEMBER << MEMBER
    }

    pub(super) fn barrier(&mut self) {
        self.now.barrier = self.tick();
    }

    pub(super) fn sub_group_barrier(&mut self) {
        self.now.sub_group_barrier = self.tick();
        let sub_group = member_of(self.now.stamp) >> self.now.lanes.trailing_ones();
        self.sub_group_barriers[sub_group] = self.now.sub_group_barrier;
    }
}
