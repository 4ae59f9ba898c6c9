//! Background threads that exist only while they have work.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::sync::{Condvar, Mutex};

/// How long a thread waits for another task before it ends.
const LINGER: Duration = Duration::from_millis(200);

type Task = Box<dyn FnOnce() + Send>;

/// A first-in, first-out queue of tasks, run by up to `limit` threads.
pub(crate) struct Workers(Arc<Shared>);

struct Shared {
    name: &'static str,
    limit: usize,
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Task>,
    threads: usize,
    idle: usize,
}

impl Workers {
    pub(crate) fn new(name: &'static str, limit: usize) -> Self {
        Self(Arc::new(Shared { name, limit, state: Mutex::default(), arrived: Condvar::default() }))
    }

    /// Queues a task, and returns at once.
    pub(crate) fn run(&self, task: impl FnOnce() + Send + 'static) {
        let mut state = self.0.state.lock();
        state.tasks.push_back(Box::new(task));
        if state.idle > 0 {
            self.0.arrived.notify_all();
        }
        while state.tasks.len() > state.idle && state.threads < self.0.limit {
            let (shared, thread) =
                (self.0.clone(), std::thread::Builder::new().name(self.0.name.into()));
            match thread.spawn(move || shared.serve()) {
                Ok(_) => state.threads += 1,
                Err(error) => tracing::error!("cannot start the thread {}: {error}", self.0.name),
            }
            if state.threads > 0 {
                break;
            }
            // Nothing else would ever run the task, so wait until the system has a thread to give.
            std::thread::sleep(LINGER);
        }
    }
}

impl Shared {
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
            drop(state);
            task();
        }
    }
}
