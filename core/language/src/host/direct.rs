//! Calls the user's own function for each work-item. Those of a kernel that waits are futures.
//!
//! With `WATCHED`, the race detector is told whose turn it is, if it is on.

use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Waker};

use usm_ir::Level;

use super::loops::Teams;
use super::meeting::{Attendance, Meeting};
use super::run::{State, needs_groups};
use super::{Kernel, Param, exchange, races};
use crate::launch::Arguments;

/// # Safety
///
/// As for [`crate::launch::Entry::run`], and the state is that of the launch.
#[inline(always)]
pub(super) unsafe fn run<K: Kernel, const WATCHED: bool>(
    launch: &Arguments,
    state: &State<K>,
    units: Range<usize>,
    joins_groups: bool,
) {
    let is_watched = WATCHED && races::is_on();
    let mut teams = Teams::<K>::new(launch, units).in_whole_rows(joins_groups);
    let mut items = Vec::with_capacity(if K::OPTIONS.waits { teams.room().len } else { 0 });
    while let Some((unit, team)) = teams.next_numbered() {
        if is_watched && needs_groups::<K>() {
            races::begin_group(unit);
        }
        for row in team.rows() {
            let mut rest = team;
            while let Some(group) = rest.take_group(needs_groups::<K>() && !K::OPTIONS.waits) {
                for member in group.part_of(&row) {
                    let position = group.position(&member);
                    if is_watched && needs_groups::<K>() {
                        races::resume(position.item.member());
                    } else if is_watched {
                        races::begin_group(unit + member.index);
                    }
                    // SAFETY: the caller's promise. The runtime lets a kernel that waits have padding
                    // only if all its elements are optional.
                    let future = K::call(unsafe { K::Params::at(state, &position) });
                    if K::OPTIONS.waits {
                        items.push(future);
                    }
                }
            }
        }
        if const { K::OPTIONS.waits } {
            // SAFETY: the futures are not moved again: they are dropped in place.
            unsafe { poll_in_turn(&mut items, K::OPTIONS.sub_group_size, is_watched) };
            items.clear();
        }
    }
}

/// Runs a work-group to its end. Each sub-group in turn runs until it waits for the whole group.
///
/// It panics unless all members of a team stop at the same place. So they also return together.
#[inline(always)]
pub(super) unsafe fn poll_in_turn<F: Future>(
    items: &mut [F],
    sub_group_size: usize,
    is_watched: bool,
) {
    let mut context = Context::from_waker(Waker::noop());
    let conclude = |level| {
        if !exchange::conclude(level) && is_watched {
            races::barrier(level);
        }
    };
    exchange::reset();
    loop {
        let mut group = Attendance::default();
        for (number, sub_group) in items.chunks_mut(sub_group_size).enumerate() {
            group.note(loop {
                let mut members = Attendance::default();
                for (lane, item) in sub_group.iter_mut().enumerate() {
                    if is_watched {
                        races::resume(number * sub_group_size + lane);
                    }
                    // SAFETY: the caller's promise.
                    let poll = unsafe { Pin::new_unchecked(item) }.poll(&mut context);
                    members.note(poll.is_pending().then(Meeting::take).flatten());
                }
                match members.meeting() {
                    Some(Meeting { level: Level::SubGroup, .. }) => conclude(Level::SubGroup),
                    other => break other,
                }
            });
        }
        if group.meeting().is_none() {
            return;
        }
        conclude(Level::Group);
    }
}
