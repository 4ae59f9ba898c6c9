//! An operation of a work-group or of its sub-groups, between two loops.

use usm_ir::{Collective, Level};

use super::{Active, Each, Member, Once, Room, Team};
use crate::host::exchange::{Request, mask_of};
use crate::host::meeting::Meeting;
use crate::types::GroupValue;

/// The loop before the operation gives it each member's request, and the loops after read the results.
pub struct Exchange<T> {
    values: Each<T>,
    /// Where each member's result is, if that differs. A work-group has at most 1,024 members.
    sources: Each<u16>,
    operation: Once<(Meeting, Collective)>,
}

/// # Safety
///
/// The team is one that it has room for. The methods are called in their order, for all active members.
#[expect(clippy::missing_safety_doc, reason = "it is the same for all")]
impl<T: GroupValue> Exchange<T> {
    /// Room for the values.
    #[inline(always)]
    pub fn new(room: Room) -> Self {
        Self { values: Each::new(room), sources: Each::new(room), operation: Once::new(room) }
    }

    /// Takes a member's request.
    #[inline(always)]
    pub unsafe fn give(&self, member: &Member, Request { meeting, what, value, from }: Request<T>) {
        // SAFETY: the caller's promise.
        unsafe {
            self.values.put(member, value);
            self.operation.put(member, (meeting, what));
            if let Collective::Read = what {
                self.sources.put(member, from as u16);
            }
        }
    }

    /// The values of some members, as bytes.
    #[inline(always)]
    unsafe fn bytes<'a>(&self, first: usize, len: usize) -> &'a mut [u8] {
        // SAFETY: the caller's promise that they are written. A `GroupValue` has no padding.
        unsafe {
            let start = self.values.start().add(first).cast();
            std::slice::from_raw_parts_mut(start, len * size_of::<T>())
        }
    }

    /// Performs the operation. It panics if only some members of a work-group or sub-group are active.
    #[inline(always)]
    pub unsafe fn conclude(&self, team: &Team, active: Active<'_>) {
        // SAFETY: the caller's promise. Combining `bool`s gives `bool`s, or is refused by the compiler.
        unsafe {
            let (meeting, what) = self.operation.load(&Member::FIRST);
            active.meet(team, meeting, |members| {
                if what.combines() {
                    T::__combine_values(what, self.bytes(members.start, members.len()));
                }
            });
        }
    }

    /// The first member of the work-group or sub-group that a member met.
    #[inline(always)]
    fn leader(team: &Team, member: &Member, level: Level) -> usize {
        let size = team.first.sub_group_size;
        if level == Level::Group { 0 } else { member.index & !(size - 1) }
    }

    /// A member's result.
    #[inline(always)]
    pub unsafe fn value(&self, team: &Team, member: &Member) -> T {
        // SAFETY: the caller's promise, and a request names only a member that exists.
        unsafe {
            let (meeting, what) = self.operation.load(member);
            let leader = Self::leader(team, member, meeting.level);
            self.values
                .start()
                .add(match what {
                    Collective::Read => leader + usize::from(self.sources.load(member)),
                    Collective::Reduce(_) => leader,
                    _ => member.index,
                })
                .read()
        }
    }

    /// A member's result, if that has a bit for each member of its sub-group.
    #[inline(always)]
    pub unsafe fn mask(&self, team: &Team, member: &Member) -> u64 {
        let (leader, own) = (Self::leader(team, member, Level::SubGroup), team.sub_group(member));
        // SAFETY: the caller's promise.
        let (all, what) =
            unsafe { (self.bytes(leader, own.local_size()), self.operation.load(member).1) };
        mask_of::<T>(what, all, own.local_id())
    }
}
