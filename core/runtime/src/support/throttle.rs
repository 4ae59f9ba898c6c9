//! Holding back a submitter that runs far ahead of its host tasks.
//!
//! A task may itself be waiting for that submitter, and nothing tells it from one that is only
//! slow. So a wait has a time limit. When that passes, both the bound and the limit double.
//!
//! With a bound of 256 MiB, tasks that take 3 s each cost waits of 1 and 2 s, and then hold the
//! submitter to 1 GiB for good. A task that is blocked lets 2 GiB through in 7 s.

use std::sync::Arc;
use std::time::Duration;

use crate::support::sync::atomic::{AtomicBool, Ordering::Relaxed};
use crate::support::sync::{Condvar, Mutex};

/// The first time limit.
const PATIENCE: Duration = Duration::from_secs(1);

/// Counts something that piles up behind host tasks.
pub(crate) struct Throttle {
    bound: usize,
    /// Written under the lock of `state`.
    is_full: AtomicBool,
    state: Mutex<State>,
    eased: Condvar,
}

#[derive(Default)]
struct State {
    total: usize,
    /// The largest load since the pile was last gone. Two of those always fit.
    largest: usize,
    doublings: u32,
}

/// A part of the pile, until it is dropped.
pub(crate) struct Load(Arc<Throttle>, usize);

impl Throttle {
    pub(crate) fn new(bound: usize) -> Arc<Self> {
        let (is_full, state, eased) = Default::default();
        Arc::new(Self { bound, is_full, state, eased })
    }

    pub(crate) fn add(self: &Arc<Self>, amount: usize) -> Load {
        let mut state = self.state.lock();
        state.total += amount;
        state.largest = state.largest.max(amount);
        self.review(&state);
        Load(self.clone(), amount)
    }

    /// Waits while the pile is over its bound, but not for ever.
    pub(crate) fn wait(&self) {
        if self.is_full.load(Relaxed) {
            let state = self.state.lock();
            let (doublings, limit) = (state.doublings, PATIENCE * (1 << state.doublings));
            let mut state = self.eased.wait_while_for(state, limit, |_| self.is_full.load(Relaxed));
            if self.is_full.load(Relaxed) && state.doublings == doublings {
                state.doublings += 1;
                self.review(&state);
            }
        }
    }

    fn review(&self, state: &State) {
        let is_full = state.total >> state.doublings > self.bound.max(2 * state.largest);
        if self.is_full.swap(is_full, Relaxed) && !is_full {
            self.eased.notify_all();
        }
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.total -= self.1;
        if state.total == 0 {
            *state = State::default();
        }
        self.0.review(&state);
    }
}
