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
//! | `detector` | how those fit together, and what is reported |

mod clock;
mod detector;
mod releases;
mod shadow;
mod switch;

use std::cell::Cell as Private;
use std::ops::Range;
use std::panic::Location;
use std::sync::atomic::Ordering;

use detector::Detector;
pub(crate) use shadow::Use;
pub use switch::{is_on, switch_on};
use usm_ir::{Level, Scope};

use crate::launch::{Arguments, Entry};
use crate::types::Cell;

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
) {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            CURRENT.set(std::ptr::null_mut());
        }
    }
    let mut detector = Detector::new(entry, launch, declared);
    let _leave = Leave;
    CURRENT.set(&raw mut detector);
    for part in parts {
        with(Detector::forget_local_memory);
        run(part);
    }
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
pub(crate) fn declare<T>(cells: &[Cell<T>], is_local: bool, name: Option<&'static str>) {
    with(|detector| detector.declare(bytes_of(cells), size_of::<T>(), is_local, name));
}

/// The first member of the work-group with this number is about to run. Without work-groups, each
/// work-item is one.
pub(super) fn begin_group(group: usize) {
    with(|detector| detector.begin_group(group));
}

/// This member of the work-group is about to run.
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
    #[inline(never)]
    fn read(start: usize, len: usize, at: &'static Location<'static>) {
        with(
            #[inline(always)]
            |detector| detector.note_read(start, len, at),
        );
    }
    #[inline(never)]
    fn written(start: usize, len: usize, at: &'static Location<'static>) {
        with(
            #[inline(always)]
            |detector| detector.note(start, len, Use::Write, at),
        );
    }
    if is_on() {
        std::hint::cold_path();
        let noted = if let Use::Write = how { written } else { read };
        noted(std::ptr::from_ref(cell).addr(), size_of::<T>(), Location::caller());
    }
}

/// A work-item is about to use a cell atomically.
#[inline(always)]
#[track_caller]
pub(crate) fn note_atomic<T>(cell: &Cell<T>, how: Use, order: Ordering, scope: Scope) {
    #[cold]
    fn noted(
        bytes: Range<usize>,
        how: Use,
        order: (Ordering, Scope),
        at: &'static Location<'static>,
    ) {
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
    fn followed(address: usize, len: usize, at: &'static Location<'static>) {
        with(|detector| detector.follow(address, len, at));
    }
    if is_on() {
        followed(address, size_of::<T>(), Location::caller());
    }
}
