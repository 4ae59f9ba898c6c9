//! What the work-items of a work-group or a sub-group do together.

use std::sync::atomic::{Ordering, fence};

use super::{Combine, Data, NdItem, Scope};
use crate::host::exchange::Seat;
use crate::host::meeting::Meeting;
use usm_ir::{Collective, Level, Scalar, Type};

mod sealed {
    pub trait Sealed: crate::host::param::ByValue {
        /// Its IR type.
        fn __exchanged() -> usm_ir::Type;
    }
}

/// What the members of a group can exchange and combine: `bool`, or any [`Data`].
///
/// Vectors, arrays and structs are combined a number at a time.
#[diagnostic::on_unimplemented(
    message = "the members of a group cannot exchange a `{Self}`",
    note = "use a number, a `bool`, a vector, an array of `Data`, or a struct with `#[derive(Data)]`"
)]
pub trait GroupValue: sealed::Sealed {}

#[diagnostic::do_not_recommend]
impl<T: Data> GroupValue for T {}
impl GroupValue for bool {}

impl<T: Data> sealed::Sealed for T {
    fn __exchanged() -> Type {
        T::__plain()
    }
}

impl sealed::Sealed for bool {
    fn __exchanged() -> Type {
        Scalar::Bool.into()
    }
}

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
        SubGroup { member: self.member(), group_size: self.members(), width: self.sub_group_size }
    }

    /// A sequentially consistent fence on local and global memory. It waits for no one.
    #[inline(always)]
    pub fn fence(self, scope: Scope) {
        // The host has no narrower scope than the whole machine.
        let _ = scope;
        fence(Ordering::SeqCst);
    }

    /// Returns `value`, and takes it to be the same throughout the work-group. A barrier that
    /// depends on it then needs no vote.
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
    fn members(self) -> usize {
        self.local_size.iter().product()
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
        self.width.min(self.group_size - self.group_id() * self.width)
    }

    /// The value of the member `from`, or this work-item's own if there is no such member.
    #[track_caller]
    pub fn shuffle<T: GroupValue>(self, value: T, from: usize) -> impl Future<Output = T> {
        self.seat().read(value, if from < self.local_size() { from } else { self.local_id() })
    }

    /// A [`shuffle`](Self::shuffle) from the member whose id differs in the bits of `mask`.
    #[track_caller]
    pub fn shuffle_xor<T: GroupValue>(self, value: T, mask: usize) -> impl Future<Output = T> {
        self.shuffle(value, self.local_id() ^ mask)
    }

    /// A [`shuffle`](Self::shuffle) from the member whose id is less by `delta`.
    #[track_caller]
    pub fn shuffle_up<T: GroupValue>(self, value: T, delta: usize) -> impl Future<Output = T> {
        self.shuffle(value, self.local_id().checked_sub(delta).unwrap_or(usize::MAX))
    }

    /// A [`shuffle`](Self::shuffle) from the member whose id is greater by `delta`.
    #[track_caller]
    pub fn shuffle_down<T: GroupValue>(self, value: T, delta: usize) -> impl Future<Output = T> {
        self.shuffle(value, self.local_id().saturating_add(delta))
    }

    /// A mask with bit `i` set if the condition of member `i` holds. The size is at most 64.
    #[track_caller]
    pub fn ballot(self, condition: bool) -> impl Future<Output = u64> {
        self.seat().find(condition, true)
    }

    /// A mask with bit `i` set if the value of member `i` has the same bits as this work-item's.
    /// The size is at most 64.
    #[track_caller]
    pub fn match_any<T: GroupValue>(self, value: T) -> impl Future<Output = u64> {
        self.seat().find(value, value)
    }

    #[inline(always)]
    fn member(self) -> usize {
        self.local_id()
    }

    #[inline(always)]
    fn members(self) -> usize {
        self.local_size()
    }
}

// These are not `async fn`s, which cannot tell where they are called.
macro_rules! collectives {
    ($level:expr) => {
        /// Waits for every member, and makes their writes to local and global memory visible.
        /// It faults if only some members reach it, as does every other operation that is awaited.
        #[inline(always)]
        #[track_caller]
        pub fn barrier(self) -> impl Future<Output = ()> {
            Meeting::here($level).wait()
        }

        /// The values of all members, combined. The order is the device's, and always the same.
        #[track_caller]
        pub fn reduce<T: GroupValue>(self, value: T, how: Combine) -> impl Future<Output = T> {
            self.seat().combine(value, Collective::Reduce(how))
        }

        /// The values of the members up to this one, combined.
        #[track_caller]
        pub fn inclusive_scan<T: GroupValue>(
            self,
            value: T,
            how: Combine,
        ) -> impl Future<Output = T> {
            self.seat().combine(value, Collective::InclusiveScan(how))
        }

        /// The values of the members before this one, combined. The first gets the identity.
        #[track_caller]
        pub fn exclusive_scan<T: GroupValue>(
            self,
            value: T,
            how: Combine,
        ) -> impl Future<Output = T> {
            self.seat().combine(value, Collective::ExclusiveScan(how))
        }

        /// The value of the member `from`, counting with the last dimension fastest. It faults if
        /// there is no such member.
        #[track_caller]
        pub fn broadcast<T: GroupValue>(self, value: T, from: usize) -> impl Future<Output = T> {
            let len = self.members();
            assert!(from < len, "broadcast from member {from} of {len}");
            self.seat().read(value, from)
        }

        /// Whether any member's condition holds.
        #[track_caller]
        pub fn any(self, condition: bool) -> impl Future<Output = bool> {
            self.reduce(condition, Combine::Or)
        }

        /// Whether every member's condition holds.
        #[track_caller]
        pub fn all(self, condition: bool) -> impl Future<Output = bool> {
            self.reduce(condition, Combine::And)
        }

        #[inline(always)]
        #[track_caller]
        fn seat(self) -> Seat {
            Seat { meeting: Meeting::here($level), member: self.member() }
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
