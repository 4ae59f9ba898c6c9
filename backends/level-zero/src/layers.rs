//! The loader's validation layers, as far as they change what this back end does.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

fn is_on(layer: &str) -> bool {
    std::env::var_os(layer).is_some_and(|value| value == "1")
}

pub(crate) fn counts_leaks() -> bool {
    is_on("ZEL_ENABLE_BASIC_LEAK_CHECKER")
}

/// Whether a layer is on that keeps its records without a lock, and crashes on calls from two threads.
pub(crate) fn need_a_lock() -> bool {
    static NEED: LazyLock<bool> = LazyLock::new(|| {
        is_on("ZE_ENABLE_VALIDATION_LAYER")
            && (is_on("ZEL_ENABLE_EVENTS_CHECKER") || is_on("ZE_ENABLE_HANDLE_LIFETIME"))
    });
    *NEED
}

/// What to hold during the call of this name. A free may wait for unrelated work, and those layers
/// keep no record of memory, so it needs no lock.
pub(crate) fn lock_calls(call: &str) -> Option<MutexGuard<'static, ()>> {
    static CALLS: Mutex<()> = Mutex::new(());
    (need_a_lock() && call != "zeMemFree")
        .then(|| CALLS.lock().unwrap_or_else(PoisonError::into_inner))
}
