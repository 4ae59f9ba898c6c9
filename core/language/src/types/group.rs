//! What the work-items of a work-group or a sub-group do together.

use std::ops::Range;
use std::sync::atomic::{Ordering, fence};

use super::{Combine, NdItem, Number, Scope};
use crate::host::meeting::{exchange, wait};
use usm_ir::{Collective, Level};

/// Consecutive work-items of a work-group, which can exchange values without local memory.
///
/// There are 32, unless the kernel says `#[kernel(sub_group_size = N)]`. The last one of a
/// work-group may have fewer.
#[derive(Clone, Copy, Debug)]
pub struct SubGroup {
    member: usize,
    group_size: usize,
    width: usize,
}

impl<const D: usize> NdItem<D> {
    /// This work-item's sub-group.
    #[inline(always)]
    pub fn sub_group(self) -> SubGroup {
        SubGroup {
            member: self.member(),
            group_size: self.members().end,
            width: self.sub_group_size,
        }
    }

    /// A sequentially consistent fence on local and global memory. It waits for no one.
    #[inline(always)]
    pub fn fence(self, scope: Scope) {
        // The host has no narrower scope than the whole machine.
        let _ = scope;
        fence(Ordering::SeqCst);
    }

    /// Returns `value`, and has the check of barriers take it to be the same throughout the
    /// work-group.
    ///
    /// # Safety
    ///
    /// It is the same for every work-item of the group, even if some have faulted. If it is not,
    /// a device may hang or crash at a barrier.
    #[inline(always)]
    pub unsafe fn assume_uniform<T: Copy>(self, value: T) -> T {
        value
    }

    #[inline(always)]
    fn member(self) -> usize {
        (0..3).fold(0, |sum, axis| sum * self.local_size[axis] + self.local_id[axis])
    }

    #[inline(always)]
    fn members(self) -> Range<usize> {
        0..self.local_size.iter().product()
    }
}

impl SubGroup {
    /// Its place among the sub-groups of the work-group.
    #[inline(always)]
    pub fn group_id(self) -> usize {
        self.member / self.width
    }

    /// The number of sub-groups in the work-group.
    #[inline(always)]
    pub fn group_count(self) -> usize {
        self.group_size.div_ceil(self.width)
    }

    /// This work-item's place in it.
    #[inline(always)]
    pub fn local_id(self) -> usize {
        self.member % self.width
    }

    /// The number of work-items in it.
    #[inline(always)]
    pub fn local_size(self) -> usize {
        self.members().len()
    }

    /// The value of the member `from`, or this work-item's own if there is no such member.
    pub async fn shuffle<T: Number>(self, value: T, from: usize) -> T {
        let from = if from < self.local_size() { from } else { self.local_id() };
        exchange(Level::SubGroup, self.members(), self.member, value, Collective::Read, from).await
    }

    /// A [`shuffle`](Self::shuffle) from the member whose id differs in the bits of `mask`.
    pub async fn shuffle_xor<T: Number>(self, value: T, mask: usize) -> T {
        self.shuffle(value, self.local_id() ^ mask).await
    }

    /// A [`shuffle`](Self::shuffle) from the member whose id is less by `delta`.
    pub async fn shuffle_up<T: Number>(self, value: T, delta: usize) -> T {
        self.shuffle(value, self.local_id().checked_sub(delta).unwrap_or(usize::MAX)).await
    }

    /// A [`shuffle`](Self::shuffle) from the member whose id is greater by `delta`.
    pub async fn shuffle_down<T: Number>(self, value: T, delta: usize) -> T {
        self.shuffle(value, self.local_id().saturating_add(delta)).await
    }

    #[inline(always)]
    fn member(self) -> usize {
        self.member
    }

    #[inline(always)]
    fn members(self) -> Range<usize> {
        let first = self.member - self.local_id();
        first..self.group_size.min(first + self.width)
    }
}

macro_rules! collectives {
    ($level:expr) => {
        /// Waits for every member, and makes their writes to local and global memory visible.
        /// Every member has to reach it, as every other operation that is awaited.
        pub async fn barrier(self) {
            wait($level).await;
        }

        /// The values of all members, combined. The order is the device's, and always the same.
        pub async fn reduce<T: Number>(self, value: T, how: Combine) -> T {
            exchange($level, self.members(), self.member(), value, Collective::Reduce(how), 0).await
        }

        /// The values of the members up to this one, combined.
        pub async fn inclusive_scan<T: Number>(self, value: T, how: Combine) -> T {
            exchange(
                $level,
                self.members(),
                self.member(),
                value,
                Collective::InclusiveScan(how),
                0,
            )
            .await
        }

        /// The values of the members before this one, combined. The first gets the identity.
        pub async fn exclusive_scan<T: Number>(self, value: T, how: Combine) -> T {
            exchange(
                $level,
                self.members(),
                self.member(),
                value,
                Collective::ExclusiveScan(how),
                0,
            )
            .await
        }

        /// The value of the member `from`, counting with the last dimension fastest. It faults if
        /// there is no such member.
        pub async fn broadcast<T: Number>(self, value: T, from: usize) -> T {
            let len = self.members().len();
            assert!(from < len, "broadcast from member {from} of {len}");
            exchange($level, self.members(), self.member(), value, Collective::Read, from).await
        }

        /// Whether any member's condition holds.
        pub async fn any(self, condition: bool) -> bool {
            self.reduce(u32::from(condition), Combine::Max).await != 0
        }

        /// Whether every member's condition holds.
        pub async fn all(self, condition: bool) -> bool {
            self.reduce(u32::from(condition), Combine::Min).await != 0
        }
    };
}

/// The operations of the work-group.
impl<const D: usize> NdItem<D> {
    collectives!(Level::Group);
}

impl SubGroup {
    collectives!(Level::SubGroup);
}
