//! Keeping frees apart from kernels that count as using every allocation.
//!
//! Such a kernel is parked, and its submitter goes on, for as long as a free is waiting or running.

use crate::sync::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct Blanket {
    state: Mutex<State>,
    lifted: Condvar,
}

#[derive(Default)]
struct State {
    kernels: usize,
    frees: usize,
}

impl Blanket {
    /// Counts a command until [`end`](Self::end), unless it has to wait for a free.
    pub(crate) fn try_begin(&self) -> bool {
        let mut state = self.state.lock();
        state.kernels += usize::from(state.frees == 0);
        state.frees == 0
    }

    pub(crate) fn end(&self) {
        self.state.lock().kernels -= 1;
        self.lifted.notify_all();
    }

    /// Runs a free while no such kernel is with the driver.
    pub(super) fn lifted<T>(&self, free: impl FnOnce() -> T) -> T {
        let mut state = self.state.lock();
        state.frees += 1;
        drop(self.lifted.wait_while(state, |state| state.kernels > 0));
        let result = free();
        self.state.lock().frees -= 1;
        result
    }
}
