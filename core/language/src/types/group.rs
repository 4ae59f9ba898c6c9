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

/// A value that the work-items of a work-group or a sub-group can exchange and combine: a `bool`,
/// or any [`Data`].
///
/// Operations such as [`NdItem::reduce`] combine vectors, arrays and structs a number at a time. So
/// the sum of some `[f32; 2]`s has the sum of their first elements, and the sum of their second
/// elements.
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

/// Defines each operation of a group twice, from a body that builds its [`Request`]. The public
/// method returns a future that awaits the request. The hidden method returns the request itself,
/// for a kernel that is cut into loops. Neither is an `async fn`, which could not track its caller.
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

/// A run of consecutive work-items within a work-group, which can exchange values without local
/// memory.
///
/// It is what CUDA calls a warp. [`NdItem::sub_group`] returns the sub-group of a work-item, and
/// the work-items in it are its *members*.
///
/// A sub-group has 32 members on every device, unless the kernel says `#[kernel(sub_group_size =
/// N)]`. The last sub-group of a work-group may have fewer. Where the hardware has no such
/// sub-groups they are emulated, which gives the same results more slowly.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel(sub_group_size = 4)]
/// async fn differences(item: NdItem, x: &mut i32) {
///     // The first member has no member before it, and gets its own value.
///     let before = item.sub_group().shuffle_up(*x, 1).await;
///     *x -= before;
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut x = DeviceArray::from_slice(&q, &[1, 4, 9, 16, 25, 36, 49, 64])?;
/// q.launch(NdRange::new([8], [8]), differences(&mut x))?;
/// assert_eq!(x.to_vec()?, [0, 3, 5, 7, 0, 11, 13, 15]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// Each method that returns a future is an operation of the whole sub-group. Write `.await` right
/// after the call. All members must reach the call together, or none: if only some do, the kernel
/// faults.
#[derive(Clone, Copy, Debug)]
pub struct SubGroup {
    member: usize,
    group_size: usize,
    width: usize,
}

impl<const D: usize> NdItem<D> {
    /// Returns the sub-group that this work-item belongs to.
    #[inline(always)]
    pub fn sub_group(self) -> SubGroup {
        SubGroup { member: self.member(), group_size: self.members(), width: self.sub_group_size }
    }

    /// Orders this work-item's accesses to local and global memory, as a sequentially consistent
    /// fence.
    ///
    /// `scope` says which work-items the order holds for. Unlike a [barrier](Self::barrier), a
    /// fence does not wait for any of them. It needs a device with `Capability::Fences`.
    #[inline(always)]
    pub fn fence(self, scope: Scope) {
        // The host has no narrower scope than the whole machine.
        races::fence(scope);
        fence(Ordering::SeqCst);
    }

    /// Returns `value`, and promises the compiler that it is the same for every work-item of the
    /// work-group.
    ///
    /// When a barrier is under a condition that might differ between work-items, the kernel checks
    /// at run time that they all agree. That check costs one more barrier. A condition that is
    /// computed from the result of this method needs no check.
    ///
    /// # Safety
    ///
    /// `value` must be the same for every work-item of the work-group, even if some have faulted.
    /// If it is not, a device may hang or crash at a barrier.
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
    /// Returns the index of this sub-group among the sub-groups of its work-group.
    #[inline(always)]
    pub fn group_id(self) -> usize {
        self.member / self.width
    }

    /// Returns the number of sub-groups in the work-group.
    #[inline(always)]
    pub fn group_count(self) -> usize {
        self.group_size.div_ceil(self.width)
    }

    /// Returns the index of this work-item within the sub-group.
    #[inline(always)]
    pub fn local_id(self) -> usize {
        self.member % self.width
    }

    /// Returns the number of work-items in this sub-group.
    #[inline(always)]
    pub fn local_size(self) -> usize {
        self.width.min(self.group_size - self.group_id() * self.width)
    }

    operations! {
        /// Returns the `value` of the member whose [`local_id`](Self::local_id) is `from`.
        ///
        /// If there is no such member, it returns this work-item's own value.
        fn shuffle, __shuffle<T>(self, value: T, from: usize) -> T, by value {
            let from = if from < self.local_size() { from } else { self.local_id() };
            self.request(Collective::Read, value, from)
        }

        /// Returns the `value` of the member whose id is `local_id() ^ mask`, or this work-item's
        /// own if there is no such member.
        fn shuffle_xor, __shuffle_xor<T>(self, value: T, mask: usize) -> T, by value {
            self.__shuffle(value, self.local_id() ^ mask)
        }

        /// Returns the `value` of the member whose id is `local_id() - delta`, or this work-item's
        /// own if there is no such member.
        fn shuffle_up, __shuffle_up<T>(self, value: T, delta: usize) -> T, by value {
            self.__shuffle(value, self.local_id().checked_sub(delta).unwrap_or(usize::MAX))
        }

        /// Returns the `value` of the member whose id is `local_id() + delta`, or this work-item's
        /// own if there is no such member.
        fn shuffle_down, __shuffle_down<T>(self, value: T, delta: usize) -> T, by value {
            self.__shuffle(value, self.local_id().saturating_add(delta))
        }

        /// Returns a mask in which bit `i` is set if the `condition` of member `i` is true.
        ///
        /// The kernel's `sub_group_size` must be at most 64, or its launch returns an `Unsupported`
        /// error.
        fn ballot, __ballot(self, condition: bool) -> u64, by mask {
            self.request(Collective::Ballot, condition, self.member())
        }

        /// Returns a mask in which bit `i` is set if member `i` has the same `value` as this
        /// work-item.
        ///
        /// Values are compared by their bits, so `0.0` and `-0.0` differ. The kernel's
        /// `sub_group_size` must be at most 64, or its launch returns an `Unsupported` error.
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
        /// Waits until every member of the group has reached this call.
        ///
        /// Afterwards, each member sees what the others wrote to local and global memory before the
        /// barrier.
        ///
        /// # Panics
        ///
        /// The kernel faults if only some members reach the barrier. The same holds for every other
        /// operation that is awaited.
        #[inline(always)]
        #[track_caller]
        pub fn barrier(self) -> impl Future<Output = ()> {
            Meeting::here($level).wait()
        }

        operations! {
            /// Combines the `value`s of all members as `how` says, and returns the result to each
            /// of them.
            ///
            /// The order in which they are combined depends on the device, and is the same in every
            /// run.
            ///
            /// `Add` and `Mul` are for numbers, `Min` and `Max` for numbers and `bool`, and `And`,
            /// `Or` and `Xor` for integers and `bool`. With any other combination, the launch
            /// returns an `Unsupported` error.
            fn reduce, __reduce<T>(self, value: T, how: Combine) -> T, by value {
                self.request(Collective::Reduce(how), value, 0)
            }

            /// Combines the `value`s of the members up to and including this one, as
            /// [`reduce`](Self::reduce) would.
            ///
            /// With `Combine::Add`, members that have 1, 2 and 3 get 1, 3 and 6.
            fn inclusive_scan, __inclusive_scan<T>(self, value: T, how: Combine) -> T, by value {
                self.request(Collective::InclusiveScan(how), value, self.member())
            }

            /// Combines the `value`s of the members before this one, as [`reduce`](Self::reduce)
            /// would.
            ///
            /// The first member gets the identity of the operation. With `Combine::Add`, members
            /// that have 1, 2 and 3 get 0, 1 and 3.
            fn exclusive_scan, __exclusive_scan<T>(self, value: T, how: Combine) -> T, by value {
                self.request(Collective::ExclusiveScan(how), value, self.member())
            }

            /// Returns the `value` of the member with the index `from`.
            ///
            /// In a work-group of several dimensions, the members are numbered in row-major order.
            ///
            /// # Panics
            ///
            /// The kernel faults if there is no such member.
            fn broadcast, __broadcast<T>(self, value: T, from: usize) -> T, by value {
                let len = self.members();
                assert!(from < len, "broadcast from member {from} of {len}");
                self.request(Collective::Read, value, from)
            }

            /// Returns whether the `condition` of any member is true.
            fn any, __any(self, condition: bool) -> bool, by value {
                self.__reduce(condition, Combine::Or)
            }

            /// Returns whether the `condition` of every member is true.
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

/// The operations of the whole work-group, whose work-items are its *members*.
impl<const D: usize> NdItem<D> {
    collectives!(Level::Group);
}

impl SubGroup {
    collectives!(Level::SubGroup);
}
