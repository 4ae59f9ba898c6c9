//! Keeping frees apart from kernels that count as using every allocation.
//!
//! Such a kernel is parked, and its submitter goes on, for as long as a free is waiting or running.

use crate::support::sync::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct IndirectAccessLock {
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    kernels: usize,
    frees: usize,
    /// Set once the device was lost with such a kernel, which may then never end.
    is_abandoned: bool,
}

impl IndirectAccessLock {
    /// Counts a command until [`end`](Self::end), unless it has to wait for a free.
    pub(crate) fn try_begin(&self) -> bool {
        let mut state = self.state.lock();
        state.kernels += usize::from(state.frees == 0);
        state.frees == 0
    }

    pub(crate) fn end(&self, complete: bool) {
        let mut state = self.state.lock();
        state.kernels -= 1;
        state.is_abandoned |= !complete;
        self.ended.notify_all();
    }

    /// Runs a free while no such kernel is with the driver.
    pub(crate) fn exclusively<T>(&self, free: impl FnOnce() -> T) -> Option<T> {
        /// Ends the count even if `free` unwinds, as a user's callback may.
        struct Counted<'a>(&'a IndirectAccessLock);
        impl Drop for Counted<'_> {
            fn drop(&mut self) {
                self.0.state.lock().frees -= 1;
            }
        }

        let mut state = self.state.lock();
        state.frees += 1;
        let is_abandoned = self.ended.wait_while(state, |state| state.kernels > 0).is_abandoned;
        let _counted = Counted(self);
        (!is_abandoned).then(free)
    }
}
