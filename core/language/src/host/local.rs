//! The local memory that functions declare. One thread runs a whole work-group, so each has its own.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use super::races;
use crate::types::{Aligned, Cell, Shared};

/// Each array, by the place of its `local!`. A kernel is given it for `'static`, so none is ever freed.
#[derive(Default)]
struct Table(Vec<(TypeId, &'static dyn Any)>);

// SAFETY: arrays of cells are `Sync`.
unsafe impl Send for Table {}

/// The tables of threads that have ended.
static SPARE: Mutex<Vec<Table>> = Mutex::new(Vec::new());

struct Arrays(Table);

impl Drop for Arrays {
    fn drop(&mut self) {
        let table = std::mem::take(&mut self.0);
        if !table.0.is_empty() {
            SPARE.lock().unwrap_or_else(PoisonError::into_inner).push(table);
        }
    }
}

thread_local! {
    static IS_IN_KERNEL: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
    static ARRAYS: RefCell<Arrays> = RefCell::new(Arrays(
        SPARE.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    ));
}

/// Whether this thread's storage has yet to be destroyed.
pub(super) fn is_alive() -> bool {
    ARRAYS.try_with(|_| ()).is_ok()
}

/// Runs a kernel's code, and catches its panic.
pub(super) fn as_a_kernel<R>(run: impl FnOnce() -> R) -> std::thread::Result<R> {
    IS_IN_KERNEL.set(true);
    let result = catch_unwind(AssertUnwindSafe(run));
    IS_IN_KERNEL.set(false);
    result
}

/// The memory of the `local!` that is known by this type.
#[track_caller]
pub fn local_array<T: Shared, const N: usize, Site>(_: Site) -> &'static [Cell<T>; N] {
    // Other code could hand the array to a second thread, and its accesses need not be atomic.
    assert!(IS_IN_KERNEL.get(), "local memory exists only while a kernel runs");
    let array: &[Cell<T>; N] = ARRAYS.with_borrow_mut(|Arrays(Table(arrays))| {
        let site = typeid::of::<Site>();
        let mut known = arrays.iter().filter(|(own, _)| *own == site);
        known.find_map(|&(_, array)| array.downcast_ref()).unwrap_or_else(|| {
            // SAFETY: the promise of `Shared`.
            let Aligned::<[Cell<T>; N]>(array) =
                &*Box::leak(unsafe { Box::new_zeroed().assume_init() });
            arrays.push((site, array));
            array
        })
    });
    if races::is_on() {
        races::declare(array, true, None);
    }
    array
}
