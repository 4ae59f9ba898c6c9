//! The loops over work-items. They are compiled with the user's function inlined, once for each
//! instruction set, and the best that the processor has is chosen at run time.

use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Waker};

use super::meeting::{Attendance, Meeting};
use super::param::{Cursor, Position};
use super::{Kernel, Param, exchange};
use crate::launch::Arguments;
use crate::types::{Item, NdItem};
use usm_ir::Level;

type State<K> = <<K as Kernel>::Params as Param>::State;

/// # Safety
///
/// As for [`crate::launch::Entry::run`].
pub(super) unsafe fn run<K: Kernel>(launch: &Arguments, units: Range<usize>, part: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! if_detected {
            ($($feature:tt),*) => {
                if $(is_x86_feature_detected!($feature))&&* {
                    $(#[target_feature(enable = $feature)])*
                    unsafe fn specialised<K: Kernel>(launch: &Arguments, units: Range<usize>, part: usize) {
                        // SAFETY: the caller's promise.
                        unsafe { run_part::<K>(launch, units, part) }
                    }
                    // SAFETY: the caller's promise, and the processor has these features.
                    return unsafe { specialised::<K>(launch, units, part) };
                }
            };
        }
        if_detected!(
            "avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2", "lzcnt", "popcnt"
        );
        if_detected!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt");
    }
    // SAFETY: the caller's promise.
    unsafe { run_part::<K>(launch, units, part) }
}

#[inline(always)]
unsafe fn run_part<K: Kernel>(launch: &Arguments, units: Range<usize>, part: usize) {
    let state = K::Params::bind(&mut Cursor::new(launch));
    // SAFETY: the caller's promise.
    unsafe {
        if launch.stage.is_some_and(|stage| stage.finishing) {
            // Only the partial results are left to combine.
        } else if const { K::OPTIONS.waits || K::Params::NEEDS_GROUPS } {
            run_groups::<K>(launch, &state, units);
        } else {
            run_items::<K>(launch, &state, units);
        }
        K::Params::end(state, launch, part);
    }
}

#[inline(always)]
fn coordinates(index: usize, [_, height, width]: [usize; 3]) -> [usize; 3] {
    [index / width / height, index / width % height, index % width]
}

#[inline(always)]
fn position<K: Kernel>(
    launch: &Arguments,
    id: [usize; 3],
    group_id: [usize; 3],
    local_id: [usize; 3],
) -> NdItem<3> {
    let item = Item { id, size: launch.geometry.size };
    NdItem {
        item,
        local_id,
        local_size: launch.group,
        group_id,
        sub_group_size: K::OPTIONS.sub_group_size,
    }
}

/// Runs work-items row by row, so that the inner loop walks every array in unit steps.
#[inline(always)]
unsafe fn run_items<K: Kernel>(launch: &Arguments, state: &State<K>, mut items: Range<usize>) {
    let (start, size) = (launch.geometry.start, launch.geometry.size);
    let mut at = Position { item: position::<K>(launch, start, [0; 3], [0; 3]), in_range: true };
    while !items.is_empty() {
        let [z, y, x] = coordinates(items.start, size);
        let len = items.len().min(size[2] - x);
        for x in start[2] + x..start[2] + x + len {
            at.item.item.id = [start[0] + z, start[1] + y, x];
            // SAFETY: the caller's promise.
            drop(K::call(unsafe { K::Params::at(state, &at) }));
        }
        items.start += len;
    }
}

#[inline(always)]
unsafe fn run_groups<K: Kernel>(launch: &Arguments, state: &State<K>, groups: Range<usize>) {
    let (shape, size) = (launch.group, launch.geometry.size);
    let mut items = Vec::with_capacity(if K::OPTIONS.waits { shape.iter().product() } else { 0 });
    for group in groups {
        let group_id = coordinates(group, launch.geometry.groups(shape));
        let first: [usize; 3] = std::array::from_fn(|axis| group_id[axis] * shape[axis]);
        let inside: [usize; 3] =
            std::array::from_fn(|axis| shape[axis].min(size[axis] - first[axis]));
        // Only a kernel that waits runs the padding.
        let extent = if K::OPTIONS.waits { shape } else { inside };
        for z in 0..extent[0] {
            for y in 0..extent[1] {
                for x in 0..extent[2] {
                    let item = position::<K>(
                        launch,
                        [first[0] + z, first[1] + y, first[2] + x],
                        group_id,
                        [z, y, x],
                    );
                    let in_range =
                        !K::OPTIONS.waits || z < inside[0] && y < inside[1] && x < inside[2];
                    // SAFETY: the caller's promise. The runtime lets a kernel that waits have
                    // padding only if all its elements are optional.
                    let future =
                        K::call(unsafe { K::Params::at(state, &Position { item, in_range }) });
                    if K::OPTIONS.waits {
                        items.push(future);
                    }
                }
            }
        }
        if K::OPTIONS.waits {
            // SAFETY: the futures are not moved again: they are dropped in place.
            unsafe { poll_in_turn(&mut items, K::OPTIONS.sub_group_size) };
            items.clear();
        }
    }
}

/// Runs a work-group to its end. Each sub-group in turn runs until it waits for the whole group.
///
/// It panics unless all members of a team stop at the same place. So they also return together.
#[inline(always)]
unsafe fn poll_in_turn<F: Future>(items: &mut [F], sub_group_size: usize) {
    let mut context = Context::from_waker(Waker::noop());
    exchange::reset();
    loop {
        let mut group = Attendance::default();
        for sub_group in items.chunks_mut(sub_group_size) {
            group.note(loop {
                let mut members = Attendance::default();
                for item in sub_group.iter_mut() {
                    // SAFETY: the caller's promise.
                    let poll = unsafe { Pin::new_unchecked(item) }.poll(&mut context);
                    members.note(poll.is_pending().then(Meeting::take).flatten());
                }
                match members.meeting() {
                    Some(Meeting { level: Level::SubGroup, .. }) => {
                        exchange::conclude(Level::SubGroup)
                    }
                    other => break other,
                }
            });
        }
        if group.meeting().is_none() {
            return;
        }
        exchange::conclude(Level::Group);
    }
}
