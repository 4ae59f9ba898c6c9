//! Which members of a team take part, once they have gone different ways.
//!
//! A member that skips ahead is *parked* at the label of the place where it goes on. The loops up to
//! that place pass it over.

use std::cell::Cell;
use std::ops::Range;

use usm_ir::Level;

use super::{Each, Member, Room, Team};
use crate::host::meeting::Meeting;

/// The label of a member that is not parked.
const RUNNING: u8 = 0;

/// The label of a member that has not called the function that is running.
const OUTSIDE: u8 = u8::MAX;

/// The members that take part: all, or those that a mask has not parked.
#[derive(Clone, Copy)]
pub struct Active<'a>(Option<&'a [Cell<u8>]>);

/// The label of each member.
pub struct Mask {
    labels: Each<Cell<u8>>,
    len: Cell<usize>,
}

impl Mask {
    /// Room for the labels. The mask has no members until it [begins](Self::begin) on a team.
    #[inline(always)]
    pub fn new(room: Room) -> Self {
        Self { labels: Each::new(room), len: Cell::new(0) }
    }

    /// Starts on a team, of which some members may be outside.
    ///
    /// # Safety
    ///
    /// The mask has room for the team's members.
    #[inline(always)]
    pub unsafe fn begin(&self, team: &Team, active: Active<'_>) {
        // SAFETY: the caller's promise.
        unsafe { self.labels.start().write_bytes(RUNNING, team.len()) };
        self.len.set(team.len());
        for (own, outer) in self.labels().iter().zip(active.0.unwrap_or_default()) {
            own.set(if outer.get() == RUNNING { RUNNING } else { OUTSIDE });
        }
    }

    #[inline(always)]
    fn labels(&self) -> &[Cell<u8>] {
        // SAFETY: `begin` has written so many.
        unsafe { std::slice::from_raw_parts(self.labels.start(), self.len.get()) }
    }

    /// The members that are not parked.
    #[inline(always)]
    pub fn active(&self) -> Active<'_> {
        Active(Some(self.labels()))
    }

    /// Has a member skip to a label.
    ///
    /// # Safety
    ///
    /// The member is of the team that the mask has begun on.
    #[inline(always)]
    pub unsafe fn park(&self, member: &Member, label: u8) {
        // SAFETY: the caller's promise.
        unsafe { self.labels().get_unchecked(member.index) }.set(label);
    }

    /// Has all that are running skip to a label.
    #[inline(always)]
    pub fn park_all(&self, label: u8) {
        self.relabel(RUNNING, label);
    }

    /// Lets those go on that have skipped to a label.
    #[inline(always)]
    pub fn resume(&self, label: u8) {
        self.relabel(label, RUNNING);
    }

    #[inline(always)]
    fn relabel(&self, from: u8, to: u8) {
        for label in self.labels() {
            label.set(if label.get() == from { to } else { label.get() });
        }
    }

    /// Whether all are parked.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        bounds(self.labels()).0 != RUNNING
    }
}

/// The least label and the greatest.
#[inline(always)]
fn bounds(labels: &[Cell<u8>]) -> (u8, u8) {
    let (mut least, mut most) = (OUTSIDE, RUNNING);
    for label in labels {
        (least, most) = (least.min(label.get()), most.max(label.get()));
    }
    (least, most)
}

impl Active<'_> {
    /// The whole team.
    pub const ALL: Self = Self(None);

    /// Whether a member takes part.
    ///
    /// # Safety
    ///
    /// The member is of the team that the mask has begun on.
    #[inline(always)]
    pub unsafe fn has(self, member: &Member) -> bool {
        match self.0 {
            // SAFETY: the caller's promise.
            Some(labels) => unsafe { labels.get_unchecked(member.index) }.get() == RUNNING,
            None => true,
        }
    }

    /// The number of the first that takes part.
    #[inline(always)]
    pub(super) fn first(self) -> usize {
        let labels = self.0.unwrap_or_default();
        labels.iter().position(|label| label.get() == RUNNING).unwrap_or(0)
    }

    /// A barrier of the work-group. The loop before it is over, so it only panics if some are missing.
    #[inline(always)]
    #[track_caller]
    pub fn barrier(self, team: &Team) {
        self.meet(team, Meeting::here(Level::Group), |_| ());
    }

    /// The same for each sub-group.
    #[inline(always)]
    #[track_caller]
    pub fn sub_group_barrier(self, team: &Team) {
        self.meet(team, Meeting::here(Level::SubGroup), |_| ());
    }

    /// Visits the members of each work-group or sub-group that is at a meeting. It panics if a part of one is.
    #[inline(always)]
    pub(super) fn meet(self, team: &Team, meeting: Meeting, mut visit: impl FnMut(Range<usize>)) {
        let (mut start, len) = (0, team.len());
        let size = if meeting.level == Level::Group { len } else { team.first.sub_group_size };
        while start < len {
            let members = start..len.min(start + size);
            start = members.end;
            match self.0.map(|labels| bounds(&labels[members.clone()])) {
                None | Some((RUNNING, RUNNING)) => visit(members),
                Some((RUNNING, _)) => meeting.fault(),
                Some(_) => {}
            }
        }
    }
}
