//! Background threads that exist only while they have work.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::system;
use crate::support::sync::{Condvar, Mutex, thread};

/// How long a thread waits for another task before it ends.
const LINGER: Duration = Duration::from_millis(200);

/// A growing pool gains a thread when it has started no task for this long. In less than a tick, a busy
/// process may seem to have used no time.
const STALL: Duration =
    if system::TICK.is_zero() { Duration::from_millis(5) } else { system::TICK };

/// While the process is busy, the tasks are more likely slow than blocked, so it takes this many.
const STALLS_WHEN_BUSY: u32 = 20;

type Task = Box<dyn FnOnce() + Send>;

/// A first-in, first-out queue of tasks, run by up to `limit` threads.
pub(crate) struct Workers(Arc<Shared>);

struct Shared {
    name: &'static str,
    limit: usize,
    grows: bool,
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Task>,
    threads: usize,
    idle: usize,
    started: u64,
    /// Whether a thread is watching for a stall.
    watched: bool,
}

impl Workers {
    pub(crate) fn new(name: &'static str, limit: usize) -> Self {
        Self::with(name, limit, false)
    }

    /// Workers that pass their limit when all of them block, as their tasks may wait for later ones.
    pub(crate) fn growing(name: &'static str, limit: usize) -> Self {
        Self::with(name, limit, true)
    }

    fn with(name: &'static str, limit: usize, grows: bool) -> Self {
        let (state, arrived) = Default::default();
        Self(Arc::new(Shared { name, limit, grows, state, arrived }))
    }

    /// Queues a task, and returns at once.
    pub(crate) fn run(&self, task: impl FnOnce() + Send + 'static) {
        if system::are_threads_killed() {
            // One of them may have died with the lock, and the wait below would never end.
            return std::mem::forget(task);
        }
        let mut state = self.0.state.lock();
        state.tasks.push_back(Box::new(task));
        if state.idle > 0 {
            self.0.arrived.notify_one();
        }
        if state.tasks.len() <= state.idle {
            return;
        }
        if state.threads < self.0.limit {
            // With no thread at all, nothing would run the task, so wait until the system has one.
            while !self.0.add_thread(&mut state) && state.threads == 0 {
                thread::sleep(LINGER);
            }
        } else if self.0.grows && !state.watched {
            let shared = self.0.clone();
            state.watched = thread::spawn(self.0.name, move || shared.watch());
        }
    }
}

impl Shared {
    fn add_thread(self: &Arc<Self>, state: &mut State) -> bool {
        let shared = self.clone();
        let started = thread::spawn(self.name, move || shared.serve());
        state.threads += usize::from(started);
        started
    }

    fn serve(&self) {
        loop {
            let mut state = self.state.lock();
            state.idle += 1;
            state = self.arrived.wait_while_for(state, LINGER, |state| state.tasks.is_empty());
            state.idle -= 1;
            let Some(task) = state.tasks.pop_front() else {
                state.threads -= 1;
                return;
            };
            state.started += 1;
            drop(state);
            task();
        }
    }

    fn watch(self: Arc<Self>) {
        let (mut seen, mut stalls) = (self.state.lock().started, 0);
        loop {
            let before = system::time_used().unwrap_or_default();
            thread::sleep(STALL);
            let is_busy =
                system::time_used().unwrap_or_default().saturating_sub(before) > STALL / 2;
            let mut state = self.state.lock();
            if state.tasks.is_empty() {
                state.watched = false;
                return;
            }
            stalls =
                if std::mem::replace(&mut seen, state.started) == seen { stalls + 1 } else { 0 };
            if stalls >= if is_busy { STALLS_WHEN_BUSY } else { 1 } {
                self.add_thread(&mut state);
            }
        }
    }
}
