//! What the work-items of a work-group or a sub-group do together.

use std::sync::atomic::{Ordering, fence};

use super::{Combine, Data, NdItem, Scope};
use crate::host::exchange::Request;
use crate::host::meeting::Meeting;
use crate::host::{combine, races};
use usm_ir::{Collective, Level};

mod sealed {
    pub trait Sealed: crate::host::param::ByValue {
        /// Reduces or scans the values that have these bytes.
        fn __combine_values(what: usm_ir::Collective, bytes: &mut [u8]);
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
    #[inline(always)]
    fn __combine_values(what: Collective, bytes: &mut [u8]) {
        T::__combine_all(what, bytes);
    }
}

impl sealed::Sealed for bool {
    fn __combine_values(what: Collective, bytes: &mut [u8]) {
        combine::numbers::<u8>(what, bytes);
        // A scan starts from a byte's identity, which may have every bit set.
        bytes.iter_mut().for_each(|byte| *byte &= 1);
    }
}

/// Defines each operation by its request. A future awaits that, and a kernel that is cut into loops
/// asks for it by the second name. They are not `async fn`s, which cannot tell where they are called.
macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        fn $name:ident, $request:ident $(<$ty:ident>)? ($self:ident, $value:ident: $given:ty $(, $more:ident: $kind:ty)?)
            -> $result:ty, by $read:ident $body:block
    )*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name $(<$ty: GroupValue>)? ($self, $value: $given $(, $more: $kind)?) -> impl Future<Output = $result> {
            $self.$request($value $(, $more)?).$read()
        }

        #[doc(hidden)]
        #[inline(always)]
        #[track_caller]
        pub fn $request $(<$ty: GroupValue>)? ($self, $value: $given $(, $more: $kind)?) -> Request<$given> $body
    )*};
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
        races::fence(scope);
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
    pub(crate) fn member(self) -> usize {
        let ([z, y, x], [_, height, width]) = (self.local_id, self.local_size);
        (z * height + y) * width + x
    }

    #[inline(always)]
    fn members(self) -> usize {
        self.local_size[0] * self.local_size[1] * self.local_size[2]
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

    operations! {
        /// The value of the member `from`, or this work-item's own if there is no such member.
        fn shuffle, __shuffle<T>(self, value: T, from: usize) -> T, by value {
            let from = if from < self.local_size() { from } else { self.local_id() };
            self.request(Collective::Read, value, from)
        }

        /// A [`shuffle`](Self::shuffle) from the member whose id differs in the bits of `mask`.
        fn shuffle_xor, __shuffle_xor<T>(self, value: T, mask: usize) -> T, by value {
            self.__shuffle(value, self.local_id() ^ mask)
        }

        /// A [`shuffle`](Self::shuffle) from the member whose id is less by `delta`.
        fn shuffle_up, __shuffle_up<T>(self, value: T, delta: usize) -> T, by value {
            self.__shuffle(value, self.local_id().checked_sub(delta).unwrap_or(usize::MAX))
        }

        /// A [`shuffle`](Self::shuffle) from the member whose id is greater by `delta`.
        fn shuffle_down, __shuffle_down<T>(self, value: T, delta: usize) -> T, by value {
            self.__shuffle(value, self.local_id().saturating_add(delta))
        }

        /// A mask with bit `i` set if the condition of member `i` holds. The size is at most 64.
        fn ballot, __ballot(self, condition: bool) -> u64, by mask {
            self.request(Collective::Ballot, condition, self.member())
        }

        /// A mask with bit `i` set if the value of member `i` has the same bits as this work-item's.
        /// The size is at most 64.
        fn match_any, __match_any<T>(self, value: T) -> u64, by mask {
            self.request(Collective::Match, value, self.member())
        }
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

macro_rules! collectives {
    ($level:expr) => {
        /// Waits for every member, and makes their writes to local and global memory visible.
        /// It faults if only some members reach it, as does every other operation that is awaited.
        #[inline(always)]
        #[track_caller]
        pub fn barrier(self) -> impl Future<Output = ()> {
            Meeting::here($level).wait()
        }

        operations! {
            /// The values of all members, combined. The order is the device's, and always the same.
            fn reduce, __reduce<T>(self, value: T, how: Combine) -> T, by value {
                self.request(Collective::Reduce(how), value, 0)
            }

            /// The values of the members up to this one, combined.
            fn inclusive_scan, __inclusive_scan<T>(self, value: T, how: Combine) -> T, by value {
                self.request(Collective::InclusiveScan(how), value, self.member())
            }

            /// The values of the members before this one, combined. The first gets the identity.
            fn exclusive_scan, __exclusive_scan<T>(self, value: T, how: Combine) -> T, by value {
                self.request(Collective::ExclusiveScan(how), value, self.member())
            }

            /// The value of the member `from`, counting with the last dimension fastest. It faults if
            /// there is no such member.
            fn broadcast, __broadcast<T>(self, value: T, from: usize) -> T, by value {
                let len = self.members();
                assert!(from < len, "broadcast from member {from} of {len}");
                self.request(Collective::Read, value, from)
            }

            /// Whether any member's condition holds.
            fn any, __any(self, condition: bool) -> bool, by value {
                self.__reduce(condition, Combine::Or)
            }

            /// Whether every member's condition holds.
            fn all, __all(self, condition: bool) -> bool, by value {
                self.__reduce(condition, Combine::And)
            }
        }

        #[inline(always)]
        #[track_caller]
        fn request<T>(self, what: Collective, value: T, from: usize) -> Request<T> {
            Request { meeting: Meeting::here($level), what, value, from }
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
