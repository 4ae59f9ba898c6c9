//! Finds races, reads of local memory that nothing wrote, and pointers that leave their arrays.
//!
//! A watched launch runs [directly](super::Strategy::Direct), one work-group after the other. Each access
//! to a cell gets a *stamp*, which says who made it and when. The cell's *shadow* keeps the stamps of its
//! last plain write and of some uses since. A race is an access that conflicts with one of those, and that
//! nothing has put after it. So it does not matter whether the values came out right.
//!
//! | Module | Says |
//! |---|---|
//! | `switch` | why none of this costs anything while it is off |
//! | `clock` | what a stamp is, and what barriers put in order |
//! | `releases` | what atomics and fences put in order |
//! | `shadow` | what is kept for each cell, and what conflicts with it |
//! | `paged` | how that takes memory only for the cells that are used |
//! | `detector` | how those fit together, and what is reported |

mod clock;
mod detector;
mod paged;
mod releases;
mod shadow;
mod switch;

use std::cell::Cell as Private;
use std::ops::Range;
use std::panic::Location;
use std::sync::atomic::Ordering;

pub(super) use detector::Detector;
use shadow::Place;
pub(crate) use shadow::Use;
pub use switch::{is_on, switch_on};
use usm_ir::{Level, Scope};

use crate::launch::{Arguments, Entry};
use crate::types::{Cell, Shared};

/// Memory that the kernels of a command may reach through a `Ptr`.
#[derive(Clone, Debug)]
pub struct Extent {
    /// Its addresses.
    pub bytes: Range<usize>,
    /// Whether they may write it.
    pub is_writable: bool,
}

thread_local! {
    /// The detector that watches this thread, or null.
    static CURRENT: Private<*mut Detector> = const { Private::new(std::ptr::null_mut()) };
}

/// Watches `run` run some parts of a launch, and unwinds at the first thing that is wrong in them.
pub(super) fn watch(
    entry: &Entry,
    launch: &Arguments,
    declared: &[Extent],
    parts: Range<usize>,
    run: impl Fn(usize),
) -> Detector {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            CURRENT.set(std::ptr::null_mut());
        }
    }
    let mut detector = Detector::new(entry, launch, declared);
    let leave = Leave;
    CURRENT.set(&raw mut detector);
    for part in parts {
        with(Detector::forget_local_memory);
        run(part);
    }
    drop(leave);
    detector.forget_local_memory();
    detector
}

/// Whether a detector watches this thread.
pub(super) fn is_watching() -> bool {
    !CURRENT.get().is_null()
}

#[inline(always)]
fn with(visit: impl FnOnce(&mut Detector)) {
    // SAFETY: `watch` keeps it alive while it is set, and none of its methods comes back here.
    if let Some(detector) = unsafe { CURRENT.get().as_mut() } {
        visit(detector);
    }
}

#[inline(always)]
fn bytes_of<T: ?Sized>(value: &T) -> Range<usize> {
    let start = std::ptr::from_ref(value).addr();
    start..start + size_of_val(value)
}

/// Cells that work-items share, and the parameter that they are.
pub(crate) fn declare<T: Shared>(cells: &[Cell<T>], is_local: bool, name: Option<&'static str>) {
    with(|detector| detector.declare(bytes_of(cells), size_of::<T>(), T::__layout, is_local, name));
}

/// The first member of the work-group with this number is about to run. Without work-groups, each
/// work-item is one.
pub(super) fn begin_group(group: usize) {
    with(|detector| detector.begin_group(group));
}

/// This member of the work-group is about to run.
#[inline]
pub(super) fn resume(member: usize) {
    with(|detector| detector.resume(member));
}

/// The work-group has passed a barrier, or the sub-group of the member that ran last has.
pub(super) fn barrier(level: Level) {
    with(|detector| detector.barrier(level));
}

/// A work-item is about to read or write a cell.
#[inline(always)]
#[track_caller]
pub(crate) fn note<T>(cell: &Cell<T>, how: Use) {
    if is_on() {
        std::hint::cold_path();
        let (start, at) = (std::ptr::from_ref(cell).addr(), Location::caller());
        match (size_of::<T>(), how) {
            (1, Use::Read) => quickly::<1, false>(start, at),
            (2, Use::Read) => quickly::<2, false>(start, at),
            (4, Use::Read) => quickly::<4, false>(start, at),
            (8, Use::Read) => quickly::<8, false>(start, at),
            (1, _) => quickly::<1, true>(start, at),
            (2, _) => quickly::<2, true>(start, at),
            (4, _) => quickly::<4, true>(start, at),
            (8, _) => quickly::<8, true>(start, at),
            (len, _) => in_full(start, at, len, how),
        }
    }
}

#[inline(never)]
fn quickly<const LEN: usize, const WRITES: bool>(start: usize, at: Place) {
    let how = if WRITES { Use::Write } else { Use::Read };
    with(
        #[inline(always)]
        |detector| {
            if !detector.note_quickly::<LEN>(start, how, at) {
                detector.note(start, LEN, how, at);
            }
        },
    );
}

#[inline(never)]
fn in_full(start: usize, at: Place, len: usize, how: Use) {
    with(|detector| detector.note(start, len, how, at));
}

/// A work-item is about to use a cell atomically.
#[inline(always)]
#[track_caller]
pub(crate) fn note_atomic<T>(cell: &Cell<T>, how: Use, order: Ordering, scope: Scope) {
    #[cold]
    fn noted(bytes: Range<usize>, how: Use, order: (Ordering, Scope), at: Place) {
        with(|detector| {
            detector.note(bytes.start, bytes.len(), how, at);
            detector.synchronise(bytes.start, how, order.0, order.1);
        });
    }
    if is_on() {
        noted(bytes_of(cell), how, (order, scope), Location::caller());
    }
}

/// A work-item has passed a fence.
#[inline(always)]
pub(crate) fn fence(scope: Scope) {
    #[cold]
    fn fenced(scope: Scope) {
        with(|detector| detector.fence(scope));
    }
    if is_on() {
        fenced(scope);
    }
}

/// A work-item is about to follow a pointer to a `T`.
#[inline(always)]
#[track_caller]
pub(crate) fn follow<T>(address: usize) {
    #[cold]
    fn followed(address: usize, len: usize, at: Place) {
        with(|detector| detector.follow(address, len, at));
    }
    if is_on() {
        followed(address, size_of::<T>(), Location::caller());
    }
}
